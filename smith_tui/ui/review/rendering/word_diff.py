"""Which words changed between a removed line and the line that replaced it."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from smith_tui.workspace.diff import shared_start

Span = tuple[int, int]

_TOKEN = re.compile(r"\w+|\s+|.", re.DOTALL)
_WORD = re.compile(r"\w+")
_MAX_TOKENIZED = 500
_MAX_ALIGNED = 40


def pair_lines(old: Sequence[str], new: Sequence[str]) -> dict[int, int] | None:
    """For each removed line, the added line that it became. None: pair them by position."""
    if len(old) == len(new) or max(len(old), len(new)) > _MAX_ALIGNED:
        return None
    old_words, new_words = ([set(_WORD.findall(line[:_MAX_TOKENIZED])) for line in side] for side in (old, new))
    likeness = [
        (len(ours & theirs) / len(ours | theirs), i, j)
        for i, ours in enumerate(old_words)
        for j, theirs in enumerate(new_words)
        if ours & theirs
    ]
    pairs: dict[int, int] = {}
    for _, i, j in sorted(likeness, key=lambda candidate: -candidate[0]):
        if all((i - other_i) * (j - other_j) > 0 for other_i, other_j in pairs.items()):
            pairs[i] = j
    return pairs


def changed_spans(old: str, new: str) -> tuple[list[Span], list[Span]]:
    """The changed stretches of each line. None of either where the lines are too unlike for marks to help."""
    if max(len(old), len(new)) > _MAX_TOKENIZED:
        start = shared_start(old, new)
        end = shared_start(old[start:][::-1], new[start:][::-1])
        return ([(start, len(old) - end)], [(start, len(new) - end)]) if start or end else ([], [])
    left, right = _TOKEN.findall(old), _TOKEN.findall(new)
    old_spans: list[Span] = []
    new_spans: list[Span] = []
    i = j = shared = 0
    for tag, i1, i2, j1, j2 in SequenceMatcher(None, left, right, autojunk=False).get_opcodes():
        was, now = "".join(left[i1:i2]), "".join(right[j1:j2])
        if tag == "equal":
            shared += len("".join(was.split()))
        else:
            _extend(old_spans, old, i, i + len(was))
            _extend(new_spans, new, j, j + len(now))
        i, j = i + len(was), j + len(now)
    shorter = min(len("".join(line.split())) for line in (old, new))
    return (old_spans, new_spans) if 3 * shared >= shorter else ([], [])


def _extend(spans: list[Span], line: str, start: int, end: int) -> None:
    """Changed words with only a space between them read better as one stretch."""
    if start == end:
        return
    if spans and line[spans[-1][1] : start] == " ":
        start = spans.pop()[0]
    spans.append((start, end))
