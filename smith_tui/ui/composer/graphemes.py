"""Where one character ends and the next begins, as a reader counts them."""

import unicodedata
from collections.abc import Iterator

_JOINER = "\u200d"


def after(text: str, offset: int) -> int:
    """The end of the character that starts at `offset`."""
    offset += 1
    while _continues(text, offset):
        offset += 1
    return min(offset, len(text))


def before(text: str, offset: int) -> int:
    """The start of the character that ends at `offset`."""
    offset -= 1
    while _continues(text, offset):
        offset -= 1
    return max(offset, 0)


def spans(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    while start < len(text):
        end = after(text, start)
        yield start, end
        start = end


def _continues(text: str, offset: int) -> bool:
    """Whether the code point at `offset` belongs to the one before it."""
    if not 0 < offset < len(text) or text[offset].isascii() or text[offset - 1] < " ":
        return False
    point = text[offset]
    if _is_flag_letter(point):
        first = offset
        while first and _is_flag_letter(text[first - 1]):
            first -= 1
        return (offset - first) % 2 == 1
    category = unicodedata.category(point)
    return (
        category[0] == "M"
        or point == _JOINER
        or (text[offset - 1] == _JOINER and category in ("So", "Cn"))  # Cn: emoji newer than this Python
        or "\U0001f3fb" <= point <= "\U0001f3ff"  # skin tones
        or "\U000e0020" <= point <= "\U000e007f"  # the tags of a region's flag
        or "\u1160" <= point <= "\u11ff"  # Hangul vowels and finals
    )


def _is_flag_letter(point: str) -> bool:
    return "\U0001f1e6" <= point <= "\U0001f1ff"
