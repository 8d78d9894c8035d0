"""Cutting files into passages small enough to embed."""

import re
from collections.abc import Iterator
from fnmatch import fnmatch
from itertools import accumulate
from typing import NamedTuple

MAX_FILE_BYTES = 500_000
_SIZE = 900
"""Characters without indentation: about the 256 tokens that small models read."""
_LONGEST_LINE = 300
_SKIPPED = ("*.lock", "*-lock.*", "go.sum", "*.min.*", "*.map", "*.svg", "*.csv", "*.tsv", "*.log", "*.jsonl")
_SECRET = (".env", ".env.*", "*.env", "*.pem", "*.key", "id_rsa*", "id_ecdsa*", "id_ed25519*", ".netrc", ".npmrc")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_WORD = re.compile(r"[^\W_]+")


class Chunk(NamedTuple):
    first: int
    last: int
    """Lines, from 1."""
    text: str
    """What is embedded."""


def is_wanted(path: str) -> bool:
    name = path.rpartition("/")[2].lower()
    return not any(fnmatch(name, pattern) for pattern in (*_SKIPPED, *_SECRET))


def words(text: str) -> str:
    """Models of prose know `parse header` better than `parseHeader(`, and punctuation uses up what they read."""
    return " ".join(_WORD.findall(_HUMP.sub(" ", text)))


def chunks_of(path: str, text: str) -> Iterator[Chunk]:
    lines = [line[:_LONGEST_LINE] for line in text.split("\n")]
    title = words(" ".join(path.split("/")[-3:]))
    for start, end in _spans(lines):
        filled = [index for index in range(start, end) if lines[index].strip()]
        if body := words("\n".join(lines[start:end])):
            yield Chunk(filled[0] + 1, filled[-1] + 1, f"{title}: {body}")


def _spans(lines: list[str]) -> Iterator[tuple[int, int]]:
    """Each ends where the next line is least nested, best after a blank one: between functions, or paragraphs.

    Since cuts follow the content, an edit seldom moves those further on, and their vectors are used again.
    """
    sizes = [0, *accumulate(len(line.strip()) + 1 for line in lines)]

    def badness(cut: int) -> tuple[bool, bool, int, int]:
        line = lines[cut]
        return not line.strip(), bool(lines[cut - 1].strip()), len(line) - len(line.lstrip()), -cut

    start = 0
    while sizes[-1] - sizes[start] > _SIZE:
        end = start + 1
        while sizes[end + 1] - sizes[start] <= _SIZE:
            end += 1
        cuts = [cut for cut in range(start + 1, end + 1) if sizes[cut] - sizes[start] >= _SIZE // 4]
        cut = min(cuts or [end], key=badness)
        yield start, cut
        start = cut
    yield start, len(lines)
