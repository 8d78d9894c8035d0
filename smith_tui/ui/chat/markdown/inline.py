"""Emphasis, code and links inside a paragraph."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich.segment import Segment

from smith_tui.ui.chat.blocks import Page
from smith_tui.ui.drawing.safe import visible

if TYPE_CHECKING:
    from markdown_it.token import Token

_ROLES = {"strong": "strong", "em": "emphasis", "s": "struck", "a": "link"}


def styled_lines(tokens: Sequence["Token"], page: Page, role: str) -> list[list[Segment]]:
    """Line breaks are kept. A link is its words and then its address, and is never clickable."""
    lines: list[list[Segment]] = [[]]
    roles = [role]
    address = label = ""

    def write(text: str, extra: str = "") -> None:
        # A character reference such as &#27; becomes a control character only now.
        if text:
            lines[-1].append(page.ink(visible(text).replace("\n", " "), f"{' '.join(roles)} {extra}"))

    for token in tokens:
        if token.type in ("softbreak", "hardbreak"):
            lines.append([])
        elif token.type == "image":
            write(f"[image: {token.content}]" if token.content else "[image]")
            write(f" ({token.attrs['src']})", "muted")
        elif token.markup == "__":  # far more often `__init__.py` than bold
            write("__")
        elif token.nesting > 0:
            roles.append(_ROLES[token.tag])
            if token.tag == "a":
                address, label = str(token.attrs["href"]), ""
        elif token.nesting < 0:
            roles.pop()
            if token.tag == "a" and address.removeprefix("mailto:") not in (label, ""):
                write(f" ({address})", "muted")
        else:
            write(token.content, "code" if token.type == "code_inline" else "")
            label += token.content
    return lines
