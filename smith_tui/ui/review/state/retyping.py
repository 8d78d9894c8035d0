"""Lines as the user edits them, with plain line feeds, and back with the ends that the file has."""

from smith_tui.ui.review.rendering.code import split_end
from smith_tui.workspace.diff import Difference, differences
from smith_tui.workspace.lines import split_lines


def for_editing(lines: list[str]) -> str:
    return "".join([line[:-2] + "\n" if line.endswith("\r\n") else line for line in lines])


def retyped(lines: list[str], text: str, usual_end: str) -> list[str]:
    """`text` is an edit of `for_editing(lines)`. Untouched lines stay as they were; others end as their neighbour."""
    typed = split_lines(text)
    result, at = [], 0
    for old_start, old_end, new_start, new_end in edits(lines, text):
        result += lines[at:old_start]
        neighbour = lines[old_start if old_end > old_start else max(old_start - 1, 0)] if lines else ""
        end = split_end(neighbour)[1] or usual_end
        for line in typed[new_start:new_end]:
            result.append(split_end(line)[0] + end if line.endswith("\n") else line)
        at = old_end
    return result + lines[at:]


def edits(lines: list[str], text: str) -> list[Difference]:
    return differences(split_lines(for_editing(lines)), split_lines(text))


def typed_into(lines: list[str], text: str) -> str:
    """Only the lines of `text` that the user wrote."""
    typed = split_lines(text)
    return "".join(line for each in edits(lines, text) for line in typed[each.new_start : each.new_end])
