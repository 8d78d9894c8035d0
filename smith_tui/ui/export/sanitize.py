"""A model's Markdown, parsed so that nothing in it can run, load or hide."""

import re
from collections.abc import Iterator, Sequence

from markdown_it import MarkdownIt
from markdown_it.token import Token

from smith_tui.ui.drawing.safe import one_line, visible

_FOLLOWABLE = re.compile(r"(?:https?://|mailto:)", re.IGNORECASE)


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        """Every link is parsed, so that one which may not be followed can be spelled out."""
        return True


_PARSER = _Parser("commonmark", {"html": False, "maxNesting": 100})
_PARSER.enable(["table", "strikethrough"]).disable("reference")


def parse(markdown: str) -> list[Token]:
    """Raw HTML is text. So are images, and links to anything but the web and mail."""
    tokens = _PARSER.parse(as_text(markdown))
    for token in tokens:
        if token.children:
            token.children = list(_inline(token.children))
    return tokens


def as_text(text: str) -> str:
    return visible(text.replace("\r\n", "\n"))


def _inline(tokens: Sequence[Token]) -> Iterator[Token]:
    addresses = []
    for token in tokens:
        if token.type == "image":
            yield _text(f"[image{': ' if token.content else ''}{token.content}] ({token.attrs['src']})")
        elif token.type == "text":
            yield _text(token.content)  # a character reference such as &#27; has only now become a character
        elif token.markup == "__":  # far more often `__init__.py` than bold
            yield _text("__")
        elif token.type == "link_open":
            addresses.append(address := str(token.attrs["href"]))
            token.attrs = {"href": address, "rel": "noreferrer"}
            yield token if _FOLLOWABLE.match(address) else _text("[")
        elif token.type == "link_close":
            yield token if _FOLLOWABLE.match(address := addresses.pop()) else _text(f"] ({address})")
        else:
            yield token


def _text(content: str) -> Token:
    return Token("text", "", 0, content=one_line(content))
