"""Search the lines and file names that the review shows."""

import asyncio
import re

from smith_tui.ui.review.state.review import Review
from smith_tui.ui.review.state.rows import Row, Rows
from smith_tui.ui.review.state.session import Box, Session


def begin(session: Session) -> None:
    session.box = Box("Search", "find", _submit)


async def again(session: Session, step: int) -> None:
    if session.viewer.query:
        await _find(session, session.viewer.query, session.viewer.cursor + step, step)
    else:
        session.say("Nothing has been searched for yet.")


async def _submit(session: Session, box: Box) -> None:
    """Case counts only if the text has a capital. An empty search clears the marks."""
    viewer = session.viewer
    viewer.query = re.compile(re.escape(box.text), re.I if box.text.islower() else 0) if box.text else None
    if viewer.query:
        await _find(session, viewer.query, viewer.cursor, 1)


async def _find(session: Session, query: re.Pattern[str], start: int, step: int) -> None:
    viewer = session.viewer
    found = await asyncio.to_thread(_next_match, viewer.review, viewer.rows, query, start, step)
    if found is None:
        session.say("No match in the lines shown.", "warning")
        return
    if (found - start) * step < 0:
        session.say(f"The search went on from the {'top' if step > 0 else 'bottom'}.")
    viewer.cursor = found
    viewer.show(max(found - 3, 0), min(found + 3, len(viewer.rows) - 1))


def _next_match(review: Review, rows: Rows, query: re.Pattern[str], start: int, step: int) -> int | None:
    indexes = ((start + step * distance) % len(rows) for distance in range(len(rows)))
    return next((index for index in indexes if any(map(query.search, _texts(review, rows[index])))), None)


def _texts(review: Review, row: Row) -> list[str]:
    page = review.pages[row.page]
    if row.kind == "line":
        return [page.lines(spot.side)[spot.line] for spot in row.spots]
    return [page.name if row.kind == "title" else row.text]
