"""A change set as a patch that `git apply` takes, but for binary files, which are only named."""

import difflib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from smith_tui.model.changes import ChangeSet, FileChange, FileState
from smith_tui.workspace.text import is_binary


def patch_of(changes: ChangeSet, folder: Path) -> bytes:
    return b"".join(line for change in changes.changes for line in _lines(change, folder))


def _lines(change: FileChange, folder: Path) -> Iterator[bytes]:
    before, after = change.before, change.after
    if before and after and before.is_link != after.is_link:
        yield from _lines(FileChange(change.path, before, None), folder)
        before = None
    old, new = (_quoted(side + os.fsencode(change.path.relative_to(folder))) for side in (b"a/", b"b/"))
    yield b"diff --git %s %s\n" % (old, new)
    if before and after and _mode(before) != _mode(after):
        yield b"old mode %s\nnew mode %s\n" % (_mode(before), _mode(after))
    elif after and not before:
        yield b"new file mode %s\n" % _mode(after)
    elif before and not after:
        yield b"deleted file mode %s\n" % _mode(before)
    names = old if before else b"/dev/null", new if after else b"/dev/null"
    texts = [state.data if state else b"" for state in (before, after)]
    if texts[0] != texts[1] and any(map(is_binary, texts)):
        yield b"Binary files %s and %s differ\n" % names
        return
    old_lines, new_lines = (re.findall(rb"[^\n]*\n|[^\n]+", text) for text in texts)
    for line in difflib.diff_bytes(difflib.unified_diff, old_lines, new_lines, *names):
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"


def _mode(state: FileState) -> bytes:
    return b"120000" if state.is_link else b"100755" if state.mode & 0o100 else b"100644"


def _quoted(name: bytes) -> bytes:
    escaped = re.sub(rb'[\0-\x1f"\\\x7f]', lambda found: b"\\%03o" % found[0][0], name)
    return b'"%s"' % escaped if escaped != name or b" " in name else name
