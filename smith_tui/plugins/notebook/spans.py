"""Where the values of a JSON text lie, so that one can change while the others keep their bytes."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

_SPACE = re.compile(r"[ \t\r\n]*")
_DECODER = json.JSONDecoder()


class Member(NamedTuple):
    """An item of an array, or a key and its value."""

    key: str
    begin: int
    """Of the key, if there is one."""
    start: int
    end: int
    """Of the value."""


def skip_space(text: str, position: int) -> int:
    found = _SPACE.match(text, position)
    assert found
    return found.end()


def members(text: str, opening: int) -> list[Member]:
    """Of the object or array that opens there. The text is known to be valid."""
    found = []
    position = skip_space(text, opening + 1)
    while text[position] not in "]}":
        key, begin = "", position
        if text[opening] == "{":
            key, position = _DECODER.raw_decode(text, position)
            position = skip_space(text, skip_space(text, position) + 1)
        end = _DECODER.raw_decode(text, position)[1]
        found.append(Member(key, begin, position, end))
        position = skip_space(text, end)
        position = skip_space(text, position + (text[position] == ","))
    return found


def space_before(text: str, position: int) -> str:
    start = position
    while start and text[start - 1] in " \t\r\n":
        start -= 1
    return text[start:position]


class Layout(NamedTuple):
    """How a file writes its JSON."""

    newline: str
    """Empty where it is all on one line."""
    step: str
    colon: str
    is_ascii: bool

    @classmethod
    def of(cls, text: str, top: Sequence[Member]) -> "Layout":
        lead = space_before(text, top[0].begin)
        newline = "\r\n" if "\r\n" in lead else "\n" if "\n" in lead else ""
        colon = ": " if text[top[0].start - 1] == " " else ":"
        escapes = text.isascii() and bool(re.search(r"(?<!\\)\\u(?!00[0-7])[0-9a-fA-F]{4}", text))
        return cls(newline, lead.rpartition("\n")[2], colon, escapes)

    def lead(self, depth: int) -> str:
        """What goes before a member that is nested this deep."""
        return self.newline + self.step * depth if self.newline else ""

    def comma(self, depth: int) -> str:
        return "," + (self.lead(depth) or self.colon[1:])

    def write(self, value: Any, depth: int) -> str:
        indent, comma = (self.step, ",") if self.newline else (None, self.comma(0))
        written = json.dumps(value, indent=indent, separators=(comma, self.colon), ensure_ascii=self.is_ascii)
        return written.replace("\n", self.lead(depth))

    def enclose(self, brackets: str, items: Sequence[str], depth: int) -> str:
        """An array or object at `depth`, of members that are already written."""
        if not items:
            return brackets
        return brackets[0] + self.lead(depth + 1) + self.comma(depth + 1).join(items) + self.lead(depth) + brackets[1]
