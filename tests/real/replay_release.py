"""Replay the changes between two releases of a package as tool calls through `smith -p`, and compare every byte.

Usage: replay_release.py NAME OLD NEW [NAME OLD NEW ...]. The releases' wheels come from `pip download`.
"""

import codecs
import difflib
import re
import subprocess
import sys
import tempfile
import zipfile
from collections import Counter
from pathlib import Path
from shlex import quote

from rig.smith import Smith, bash, call, edit, together

CALLS_A_REPLY = 10
REPLIES_A_RUN = 5


def download(name, version, folder):
    """The package's files. The metadata folder is named after the version, which is taken out so that it is edited."""
    pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:", "--dest", folder]
    subprocess.run([*pip, f"{name}=={version}"], check=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        names = [entry for entry in wheel.namelist() if not entry.endswith("/")]
        return {re.sub(r"^[^/]*\.dist-info/", "dist-info/", entry): wheel.read(entry) for entry in names}


def text_of(data):
    """What a model is shown of a UTF-8 file, or None for any other."""
    try:
        return None if b"\0" in data else re.sub(r"\r\n?", "\n", data.decode("utf-8-sig"))
    except UnicodeDecodeError:
        return None


def style_of(data):
    return data.startswith(codecs.BOM_UTF8), set(re.findall(rb"\r\n?|\n", data))


def pairs_between(old, new):
    """Edits as a careful model makes them: each with as little context as makes it unique."""
    a, b = old.splitlines(keepends=True), new.splitlines(keepends=True)
    changes = [code[1:] for code in difflib.SequenceMatcher(None, a, b).get_opcodes() if code[0] != "equal"]
    spans = []
    while changes:
        start, end, new_start, new_end = changes.pop(0)
        while not (text := "".join(a[start:end])) or old.find(text) != old.rfind(text):
            if start > (spans[-1][1] if spans else 0):
                start, new_start = start - 1, new_start - 1
            elif end < (changes[0][0] if changes else len(a)):
                end, new_end = end + 1, new_end + 1
            elif spans:
                start, _, new_start, _ = spans.pop()
            else:
                _, end, _, new_end = changes.pop(0)
        spans.append((start, end, new_start, new_end))
    return [("".join(a[start:end]), "".join(b[new_start:new_end])) for start, end, new_start, new_end in spans]


def calls_for(name, old, new, counts):
    if new is None:
        counts["files deleted"] += 1
        return [bash(f"rm -- {quote(name)}")]
    if old is None or not old:
        counts["files written"] += 1
        return [call("write", path=name, content=new.decode())]
    if text_of(old) is None or style_of(old) != style_of(new):
        # An edit keeps the style of a file on purpose, so a release that converts one has to replace it.
        counts["files replaced for a new style"] += 1
        return [bash(f"rm -- {quote(name)}"), call("write", path=name, content=new.decode())]
    pairs = pairs_between(text_of(old), text_of(new))
    counts.update({"files edited": 1, "edits": len(pairs)})
    counts.update({"edited files with CRLF": b"\r\n" in old, "edited files beyond ASCII": not old.isascii()})
    return [edit(name, *pairs)]


def replay(name, old_version, new_version, folder):
    old, new = (download(name, version, folder / version) for version in (old_version, new_version))
    counts, calls = Counter(), []
    for path in sorted(old.keys() | new.keys()):
        if old.get(path) == new.get(path):
            counts["files unchanged"] += 1
        elif text_of(new.get(path, b"")) is None:
            counts["files left out as not UTF-8"] += 1
            old[path] = new[path]
        else:
            calls += calls_for(path, old.get(path), new.get(path), counts)
    smith = Smith(folder / "home", folder / "project")
    smith.home.mkdir()
    smith.write(old)
    replies = [together(*calls[start : start + CALLS_A_REPLY]) for start in range(0, len(calls), CALLS_A_REPLY)]
    results = []
    for start in range(0, len(replies), REPLIES_A_RUN):
        results += smith.ok(*replies[start : start + REPLIES_A_RUN]).results
    result = smith.tree()
    wrong = sorted(path for path in result.keys() | new.keys() if result.get(path) != new.get(path))
    print(f"{name} {old_version} to {new_version}: {len(wrong)} of {len(new)} files differ")
    print("  " + ", ".join(f"{words}: {count}" for words, count in sorted(counts.items()) if count))
    for path in wrong:
        print(f"  {path}:", *(text for text in results if path in text))
    return bool(calls) and not wrong


def main(arguments):
    if not arguments or len(arguments) % 3:
        return __doc__
    passed = []
    for start in range(0, len(arguments), 3):
        with tempfile.TemporaryDirectory() as folder:
            passed.append(replay(*arguments[start : start + 3], Path(folder).resolve()))
    return not all(passed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
