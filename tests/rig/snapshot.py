"""A terminal's screen as text that can be compared with a saved file, and read in a diff.

The rows come first. Then each background and each style of text lists where it is, as ROWS:COLUMNS counted from 1.
"""

import difflib
import os
import re
import time
from collections import defaultdict
from itertools import groupby

import pytest

from rig.smith import PATIENCE

UPDATING = bool(os.environ.get("UPDATE_SNAPSHOTS"))
_AT_REST = 1.5
"""Seconds without a change, after which a screen is saved. Only updating waits on the clock."""
_ATTRIBUTES = {"bold": "bold", "blink": "dim", "italics": "italic", "underscore": "underline"}
_ATTRIBUTES |= {"strikethrough": "strike", "reverse": "reverse"}
# A call that took a few seconds says so, on a busy machine.
_DURATION = re.compile(r"(?: ·)? \d+ s\b")


def expect(terminal, path, cue, masks):
    """Wait until the screen shows `cue` and is the one in `path`. When updating, save it once it is at rest.

    `masks` maps a pattern to the character that covers each character of its matches.
    """
    saved = path.read_text(encoding="utf-8") if path.exists() else ""
    started = changed_at = time.monotonic()
    cells, shown = None, ""
    while True:
        if (latest := terminal.cells()) != cells:
            cells, before, shown = latest, shown, describe([_masked(row, masks) for row in latest])
            changed_at = changed_at if shown == before else time.monotonic()
        if not UPDATING and shown == saved and cue in shown:
            return
        if UPDATING and cue in shown and time.monotonic() - changed_at > _AT_REST:
            path.parent.mkdir(exist_ok=True)
            path.write_text(shown, encoding="utf-8")
            return
        if time.monotonic() - started > PATIENCE or not terminal.alive:
            diff = "".join(difflib.unified_diff(saved.splitlines(True), shown.splitlines(True), str(path), "screen"))
            pytest.fail(f"The screen differs. If that is meant, run `make snapshots`.\n{diff}", pytrace=False)
        time.sleep(0.05)


def describe(cells):
    rows = [f"{number:2}|{''.join(cell.data for cell in row)}".rstrip() for number, row in enumerate(cells, 1)]
    return "\n".join([*rows, "", *_places(cells, _background), "", *_places(cells, _ink), ""])


def _masked(row, masks):
    text = "".join(cell.data[:1] or "\0" for cell in row)
    row = list(row)
    for pattern, cover in masks.items():
        for found in re.finditer(pattern, text):
            row[found.start() : found.end()] = [cell._replace(data=cover) for cell in row[found.start() : found.end()]]
    if found := _DURATION.search(text):
        # What follows in the same pane moves up, and the space after it grows.
        gap = text.find("  ", found.end())
        gap = len(row) - 1 if gap < 0 else gap
        row = [*row[: found.start()], *row[found.end() : gap], *[row[gap]] * len(found[0]), *row[gap:]]
    return row


def _background(cell):
    return f"on {cell.bg}"


def _ink(cell):
    """None for a space whose style cannot be seen."""
    if cell.data == " " and not (cell.underscore or cell.strikethrough or cell.reverse):
        return None
    return " ".join([cell.fg, *(name for field, name in _ATTRIBUTES.items() if getattr(cell, field))])


def _places(cells, style_of):
    found = defaultdict(lambda: defaultdict(list))
    for y, row in enumerate(cells, 1):
        styled = [(style, x) for x, cell in enumerate(row, 1) if (style := style_of(cell))]
        for style, run in groupby(styled, lambda each: each[0]):
            found[style][y].append(_span([x for _, x in run]))
    for style, rows in sorted(found.items()):
        # Rows that follow each other and have the same columns are written once.
        blocks = groupby(enumerate(rows.items()), lambda each: (each[1][0] - each[0], each[1][1]))
        places = [f"{_span([y for _, (y, _) in block])}:{','.join(columns)}" for (_, columns), block in blocks]
        yield f"{style} = {' '.join(places)}"


def _span(numbers):
    return f"{numbers[0]}-{numbers[-1]}" if len(numbers) > 1 else str(numbers[0])
