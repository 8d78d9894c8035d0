"""The one place where outside text is made harmless: what a terminal would obey or hide is spelled out."""

import re

_HIDDEN = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f"  # controls, but for tab and line feed
    "\u061c\u200e\u200f\u2028-\u202e"  # direction marks, line and paragraph separators
    "\xad\u034f\u115f\u1160\u17b4\u17b5\u180e\u200b-\u200d\u2060-\u206f\u3164\ufeff\uffa0\ufff9-\ufffb"  # invisible
    "\ufe00-\ufe0f\U0001d173-\U0001d17a\U000e0000-\U000e0fff"  # selectors and tags, which can carry a hidden message
    "\ud800-\udfff]"
)


def visible(text: str) -> str:
    """`ESC` becomes `␛`, and a right-to-left override `<U+202E>`. Tabs and line feeds stay."""
    return _HIDDEN.sub(_spell, text)


def one_line(text: str) -> str:
    """As `visible`, for a label: line feeds show as `↵` and tabs as spaces."""
    return visible(text).replace("\n", "↵").replace("\t", " ")


def _spell(found: re.Match[str]) -> str:
    character = found[0]
    if character < " ":
        return chr(0x2400 + ord(character))
    if character == "\x7f":
        return "␡"
    return character if _shapes_its_neighbours(found.string, found.start()) else f"<U+{ord(character):04X}>"


def _shapes_its_neighbours(text: str, at: int) -> bool:
    """Emoji and several scripts need joiners and presentation selectors. Beside ASCII they only hide."""
    before, after = text[at - 1 : at], text[at + 1 : at + 2]
    if text[at] in "\ufe0e\ufe0f":
        return _is_shaped(before) or (before != "" and after == "\u20e3")  # a keycap
    if text[at] in "\u200c\u200d":
        return (_is_shaped(before) or before == "\ufe0f") and _is_shaped(after)
    return False


def _is_shaped(character: str) -> bool:
    return not character.isascii() and not _HIDDEN.match(character)
