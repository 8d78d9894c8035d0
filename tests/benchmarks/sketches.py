"""Turn the changes between two releases of a package into sketches, and count how they are placed.

Usage: sketches.py [NAME OLD NEW ...]. The releases come from pip.
"""

import difflib
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from smith_tui.plugins.cursor import anchors, checking
from smith_tui.plugins.cursor.shape import depth, filled
from smith_tui.plugins.cursor.sketch import lines_of, parse

RELEASES = ["rich", "13.0.0", "14.0.0", "pyparsing", "3.0.9", "3.2.0"]
COLUMNS = ("sketches", "exact", "to the apply model", "wrong", "right answer accepted", "lossy answer accepted")


def files_of(name, version):
    with tempfile.TemporaryDirectory() as folder:
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile", "--target", folder]
        subprocess.run([*pip, f"{name}=={version}"], check=True)
        return {path.relative_to(folder): lines_of(path.read_text()) for path in sorted(Path(folder).rglob("*.py"))}


def cases(old, new, context):
    """For each hunk: its sketch, the file with that hunk alone, and that file less five lines that the sketch skips."""
    for group in difflib.SequenceMatcher(None, old, new, autojunk=False).get_grouped_opcodes(context):
        start, end, lines = group[0][1], group[-1][2], new[group[0][3] : group[-1][4]]
        if filled(lines):
            above, below = (" " * depth(filled(lines)[at]) + "# ... existing code ..." for at in (0, -1))
            sketch = [above] * (start > 0) + lines + [below] * (end < len(old))
            lossy = old[:start] + lines + old[end + 5 :] if filled(old[end : end + 5]) else None
            yield "\n".join(sketch), old[:start] + lines + old[end:], lossy


def accepts(pieces, old, answer):
    try:
        checking.checked(pieces, old, answer)
    except checking.Unfaithful:
        return False
    return True


def measure(pairs, context):
    counts, slowest = Counter(), 0
    for old, new in pairs:
        for sketch, expected, lossy in cases(old, new, context):
            began = time.process_time()
            pieces = parse(sketch, "file.py", old)
            counts["sketches"] += 1
            try:
                counts["exact" if anchors.apply(pieces, old) == expected else "wrong"] += 1
            except anchors.Unsure:
                counts["to the apply model"] += 1
                counts["right answer accepted"] += accepts(pieces, old, expected)
            slowest = max(slowest, time.process_time() - began)
            counts["lossy answer accepted"] += bool(lossy) and accepts(pieces, old, lossy)
    print(f"{context} lines of context:", ", ".join(f"{counts[name]} {name}" for name in COLUMNS), end="; ")
    print(f"slowest {slowest * 1000:.0f} ms")


if __name__ == "__main__":
    words, pairs = sys.argv[1:] or RELEASES, []
    for name, *versions in zip(words[::3], words[1::3], words[2::3], strict=True):
        before, after = (files_of(name, version) for version in versions)
        pairs += [(before[path], after[path]) for path in before if after.get(path, before[path]) != before[path]]
    for context in (3, 2, 1):
        measure(pairs, context)
