"""The text of a patch, parsed in one pass."""

import re
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from smith_tui.api import ToolError

MAX_CHARACTERS = 8_000_000
MAX_SECTIONS = 500
BEGIN, END = "*** Begin Patch", "*** End Patch"
GRAMMAR = r"""start: "*** Begin Patch\n" section+ "*** End Patch" "\n"?
section: creation | removal | revision
creation: "*** Add File: " PATH "\n" ADDED*
removal: "*** Delete File: " PATH "\n"
revision: "*** Update File: " PATH "\n" ("*** Move to: " PATH "\n")? OPENING? rows (OPENING rows)*
rows: (ADDED | REMOVED | KEPT)+ "*** End of File\n"?
OPENING: /@@( [^\n]*)?\n/
ADDED: /\+[^\n]*\n/
REMOVED: /-[^\n]*\n/
KEPT: / [^\n]*\n/
PATH: /[^ \t\r\n][^\n]*/
"""
"""What a model that is held to a grammar may write. `parse` takes that, and is more forgiving."""

Kind = Literal["Add", "Delete", "Update"]
_HEADERS: dict[str, Kind] = {"*** Add File": "Add", "*** Delete File": "Delete", "*** Update File": "Update"}
_MOVE, _END_OF_FILE = "*** Move to:", "*** End of File"
_HEREDOC = re.compile(r"""(?:apply_?patch\s*)?<<-?\s*(['"]?)(\w+)\1""")
_A_HEADER = '"*** Add File: ", "*** Delete File: " or "*** Update File: " and a path'


class Row(NamedTuple):
    number: int
    """Of its line in the patch."""
    mark: str
    """A space, `-` or `+`."""
    text: str


@dataclass
class Chunk:
    number: int
    anchor: str = ""
    rows: list[Row] = field(default_factory=list)
    at_end: bool = False


@dataclass
class Section:
    number: int
    kind: Kind
    path: str
    destination: str = ""
    added: list[str] = field(default_factory=list)
    chunks: list[Chunk] = field(default_factory=list)


def fault(number: int, problem: str) -> ToolError:
    return ToolError(f"Nothing was changed. Line {number} of the patch: {problem}")


def quoted(line: str) -> str:
    return repr(line[:200] + "…" * (len(line) > 200))


def parse(text: str) -> list[Section]:
    """Any fault is a `ToolError` that names its line."""
    if len(text) > MAX_CHARACTERS:
        raise ToolError(f"Nothing was changed. A patch may have {MAX_CHARACTERS:,} characters. Split it.")
    lines = [line.removesuffix("\r") for line in text.split("\n")]
    first, last = _envelope(lines)
    sections: list[Section] = []
    for number, line in enumerate(lines[first + 1 : last], first + 2):
        section = sections[-1] if sections else None
        in_update = section is not None and section.kind == "Update"
        header, colon, path = (line.rstrip() if in_update else line.strip()).partition(":")
        if colon and header in _HEADERS:
            _finish(section)
            if len(sections) == MAX_SECTIONS:
                raise fault(number, f"a patch may change {MAX_SECTIONS} files. Split it.")
            sections.append(Section(number, _HEADERS[header], _path(number, path)))
        elif line.rstrip() in (BEGIN, END):
            raise fault(number, f"{quoted(line)} is inside the patch. Put all files in one envelope.")
        elif section is None or section.kind == "Delete":
            raise fault(number, f"expected {_A_HEADER}, but found {quoted(line)}.")
        elif in_update:
            _update(section, number, line)
        elif line.startswith("+"):
            section.added.append(line[1:])
        else:
            raise fault(number, f'each line of a new file starts with "+", even an empty one. Found {quoted(line)}.')
    if not sections:
        raise fault(last + 1, f"the patch is empty. Before this line it needs {_A_HEADER}.")
    _finish(sections[-1])
    return sections


def _envelope(lines: list[str]) -> tuple[int, int]:
    """The indexes of the first and the last line."""
    filled = [index for index, line in enumerate(lines) if line.strip()] or [0]
    wrapper = _HEREDOC.fullmatch(lines[filled[0]].strip())
    if wrapper and len(filled) > 2 and lines[filled[-1]].strip() == wrapper[2]:
        filled = filled[1:-1]
    first, last = filled[0], filled[-1]
    if lines[first].strip() != BEGIN:
        raise fault(first + 1, f'a patch starts with "{BEGIN}", but this is {quoted(lines[first])}.')
    if lines[last].strip() != END:
        raise fault(last + 1, f'a patch ends with "{END}", but this is {quoted(lines[last])}.')
    return first, last


def _path(number: int, text: str) -> str:
    if not text.strip():
        raise fault(number, "the path is missing.")
    return text.strip()


def _update(section: Section, number: int, line: str) -> None:
    chunks, bare = section.chunks, line.rstrip()
    if line.startswith(_MOVE):
        if number != section.number + 1:
            raise fault(number, f'"{_MOVE}" goes directly under "*** Update File:", once.')
        section.destination = _path(number, line.removeprefix(_MOVE))
    elif bare == "@@" or line.startswith("@@ "):
        if chunks and not chunks[-1].rows:
            raise fault(number, 'two "@@" lines follow each other. Keep one, and put lines of the file under it.')
        if chunks and chunks[-1].number == chunks[-1].rows[0].number and _is_gap(chunks[-1]):
            chunks.pop()
        chunks.append(Chunk(number, line[3:] if bare != "@@" else ""))
    elif bare == _END_OF_FILE:
        if not chunks or not chunks[-1].rows:
            raise fault(number, f'"{_END_OF_FILE}" closes a chunk, but there is none above it.')
        chunks[-1].at_end = True
    elif chunks and chunks[-1].at_end:
        if bare:
            raise fault(number, f'after "{_END_OF_FILE}" comes "@@" or the next file, but this is {quoted(line)}.')
    elif line[:1] in ("", " ", "-", "+"):
        if not chunks:
            chunks.append(Chunk(number))
        chunks[-1].rows.append(Row(number, line[:1] or " ", line[1:]))
    else:
        raise fault(number, f'each line of a chunk starts with a space, "-" or "+". Found {quoted(line)}.')


def _is_gap(chunk: Chunk) -> bool:
    """Empty lines between a header and its first `@@` are not meant as context."""
    return all(row.mark == " " and not row.text for row in chunk.rows)


def _finish(section: Section | None) -> None:
    if section is None or section.kind != "Update":
        return
    if not section.chunks:
        raise fault(section.number, "an update needs a chunk. For a move alone, give one line of context.")
    if not section.chunks[-1].rows:
        raise fault(section.chunks[-1].number, 'there are no lines under this "@@".')
