"""Syntax colours for lines of code. Pygments loads on first use, and takes about 0.1 ms a line."""

from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import PurePath
from typing import TYPE_CHECKING

from rich.segment import Segment

from smith_tui.ui.theme.theme import Theme

if TYPE_CHECKING:
    from pygments.lexer import Lexer

# Some lexers take quadratic time on a minified line.
_LONGEST_LINE = 1000
_FAVOURITES = {"*.h": "c", "*.m": "objective-c", "*.pl": "perl", "*.sql": "sql", "*.html": "html", "*.xml": "xml"}


def highlight(lines: Sequence[str], language: str, theme: Theme) -> list[list[Segment]]:
    """One list of segments a line, with exactly that line's text. Lines hold no line ends.

    `language` is a fence's label or comes from `language_of`. An unknown one gives plain text.
    """
    text = theme.style("text")
    unstyled = [[Segment(line, text)] if line else [] for line in lines]
    lexer = _lexer(language.lower()) if language else None
    if lexer is None:
        return unstyled
    source = "".join([line + "\n" if len(line) <= _LONGEST_LINE else "\n" for line in lines])
    styled: list[list[Segment]] = [[]]
    for _, token_type, value in lexer.get_tokens_unprocessed(source):
        style = theme.syntax(token_type)
        for index, piece in enumerate(value.split("\n")):
            if index:
                styled.append([])
            row = styled[-1]
            if row and piece and row[-1].style is style:
                row[-1] = Segment(row[-1].text + piece, style)
            elif piece:
                row.append(Segment(piece, style))
    # A lexer that drops or adds text must not change what the user reads.
    for index, (line, row) in enumerate(zip(lines, styled, strict=False)):
        if "".join([segment.text for segment in row]) == line:
            unstyled[index] = row
    return unstyled


def language_of(path: str | PurePath) -> str:
    """The language that a file's name suggests, or an empty string."""
    path = PurePath(path)
    patterns = _languages()[1]
    return patterns.get(path.name) or patterns.get(f"*{path.suffix}") or patterns.get(f"*{path.suffix.lower()}", "")


@lru_cache(64)
def _lexer(language: str) -> "Lexer | None":
    from pygments.lexers import get_lexer_by_name

    aliases, patterns = _languages()
    name = language if language in aliases else patterns.get(f"*.{language}")
    return get_lexer_by_name(name) if name else None


@cache
def _languages() -> tuple[frozenset[str], dict[str, str]]:
    """Names, and names by file pattern. Pygments' own look-ups scan installed packages and compile every pattern."""
    from pygments.lexers import get_all_lexers

    lexers = [(aliases, patterns) for _, aliases, patterns, _ in get_all_lexers(plugins=False) if aliases]
    by_pattern: dict[str, str] = {}
    for aliases, patterns in lexers:
        for pattern in patterns:
            if pattern not in by_pattern or pattern[2:] in aliases:
                by_pattern[pattern] = aliases[0]
    return frozenset(alias for aliases, _ in lexers for alias in aliases), by_pattern | _FAVOURITES
