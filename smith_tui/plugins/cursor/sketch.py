"""Reading a sketch: pieces of code, with a marker comment wherever existing code is skipped."""

import re
from dataclasses import dataclass

from smith_tui.api import ToolError

MAX_CHARACTERS = 1_000_000
MAX_PIECES = 200
_LONGEST_MARKER = 200

_OPENER = r"(?:\{?/\*+|<!--|<%#|\{\{!(?:--)?|\{\{/\*|\{#|\(\*|\{-|//+|#+|--|;+|%+|!|'|\"|\*|::|(?i:rem)\b)"
_CLOSER = r"(?:\*+/\}{0,2}|-->|%>|(?:--)?\}\}|#\}|\*\)|-\})"
_COMMENT = re.compile(rf"({_OPENER})?(.*?)(?:{_CLOSER})?")
_SKIPPING = r"(?:existing|unchanged|remaining|previous|original|other|rest of)"
_KEPT = r"(?:unchanged|the same|as before|as is|omitted)"
_THINGS = r"(?:code|file|content|imports?|methods?|functions?|class(?:es)?|implementation|logic|lines|tests|body)"
_DOTTED = re.compile(rf"(?:keep )?(?:the |all )?{_SKIPPING}\b[\w ,'/-]*|[\w ,'/-]*\b{_KEPT}")
_UNDOTTED = re.compile(
    rf"(?:keep )?(?:the |all )?{_SKIPPING} (?:the )?{_THINGS} (?:remains? |stays? |is |are |goes )?(?:{_KEPT}|here)"
    rf"|(?:keep )?(?:the )?(?:existing code|rest of (?:the )?(?:code|file))"
)
_USUAL = re.compile(r"(?:\.\.\.|…) ?existing code ?(?:\.\.\.|…)", re.IGNORECASE)
_STRING = re.compile(r""""[^"]*"|'[^']*'|`[^`]*`""")
_HUNK = re.compile(r"@@ -\d+(?:,\d+)? \+\d+(?:,\d+)? @@")
_PROSE = (".md", ".mdc", ".mdx", ".markdown", ".rst", ".txt", ".diff", ".patch")


@dataclass(frozen=True)
class Piece:
    """The lines between two markers, less the blank ones at either end."""

    number: int
    """Of its first line, in the sketch."""
    lines: tuple[str, ...]
    above: str | None
    below: str | None
    """The marker on that side. None at an end of the sketch."""
    blanks_above: int = 0
    blanks_below: int = 0

    @property
    def name(self) -> str:
        return f"{span(self.number, self.number + len(self.lines) - 1)} of the sketch"


def span(first: int, last: int) -> str:
    return f"line {first}" if first >= last else f"lines {first}-{last}"


def quoted(line: str) -> str:
    text = line.strip()
    return f"`{text[:80]}{'…' * (len(text) > 80)}`"


def lines_of(text: str) -> list[str]:
    """Unlike `splitlines`, this leaves form feeds and U+2028 inside their lines."""
    return re.sub(r"\r\n?", "\n", text).removesuffix("\n").split("\n") if text else []


def is_marker(line: str) -> bool:
    """Whether a line says that code is skipped here. A bare `...` does not, because it is code in Python."""
    text = line.strip().replace("…", "...")
    if len(text) > _LONGEST_MARKER or not (comment := _COMMENT.fullmatch(text)):
        return False
    opener, body = comment[1], comment[2].strip().lower()
    words, bare = body.strip(". ()[]"), body.strip("()[] ")
    if opener in (None, "'", '"', "*", "!"):  # these also begin strings, list items and spread operators
        return bare.startswith("...") and bare.endswith("...") and bool(_DOTTED.fullmatch(words))
    if bare.startswith("...") or bare.endswith("..."):
        return not words or bool(_DOTTED.fullmatch(words))
    return bool(_UNDOTTED.fullmatch(words))


def parse(sketch: str, name: str, old: list[str]) -> list[Piece]:
    """The pieces of a sketch for the file `name`, which now has the lines `old`. Raises `ToolError`."""
    if len(sketch) > MAX_CHARACTERS:
        raise ToolError(f"The sketch is over {MAX_CHARACTERS:,} characters. Split it into several edits.")
    lines, known = lines_of(sketch), {line.strip() for line in old} - {""}
    markers = []
    for index, line in enumerate(lines):
        # A comment that the file really has, such as `# ...`, is context.
        if is_marker(line) and (line.strip() not in known or _USUAL.search(line)):
            if known:
                markers.append(index)
            elif re.search(r"[^\W\d]{4}", line):
                raise _fault(index, line, "skips existing code, but the file has none. Write out the whole file")
        elif line.strip() not in known and (fault := _fault_of(line, index, name)):
            raise _fault(index, line, fault)
    pieces = [
        piece
        for above, below in zip([-1, *markers], [*markers, len(lines)], strict=True)
        if (piece := _piece(lines, above, below))
    ]
    if markers and not pieces:
        raise _fault(markers[0], lines[markers[0]], "skips code, and no line says what to change")
    if known and not pieces:
        raise ToolError("The sketch is empty. To remove lines, write the lines before and after them.")
    if len(pieces) > MAX_PIECES:
        index = pieces[MAX_PIECES].number - 1
        raise _fault(index, lines[index], f"begins more than {MAX_PIECES} pieces. Split it into several edits")
    return pieces


def _fault_of(line: str, index: int, name: str) -> str:
    if "\0" in line:
        return "holds a NUL character"
    if name.lower().endswith(_PROSE):
        return ""
    if index == 0 and line.startswith("```"):
        return "is a code fence. Send the code alone"
    if _HUNK.match(line):
        return "is the header of a diff. Write the lines as they should read afterwards, without + and -"
    if _USUAL.search(line) and _USUAL.search(_STRING.sub("", line)):
        return "has a marker beside other text. Put the marker on a line of its own"
    return ""


def _fault(index: int, line: str, what: str) -> ToolError:
    return ToolError(f"Line {index + 1} of the sketch, {quoted(line.replace(chr(0), '␀'))}, {what}.")


def _piece(lines: list[str], above: int, below: int) -> Piece | None:
    filled = [index for index in range(above + 1, below) if lines[index].strip()]
    if not filled:
        return None
    first, last = filled[0], filled[-1]
    return Piece(
        first + 1,
        tuple(lines[first : last + 1]),
        lines[above] if above >= 0 else None,
        lines[below] if below < len(lines) else None,
        first - above - 1,
        below - last - 1,
    )
