"""Reviews that have closed with the user's work in them, kept for a moment in case a revision follows."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

from smith_tui.ui.review.state import carry_over
from smith_tui.ui.review.state.session import Session

WAIT_FOR_REVISION = 1.0
_FORGET_AFTER = 60.0


@dataclass(slots=True)
class _Kept:
    session: Session
    timer: asyncio.TimerHandle
    owed: bool
    """Its typed text has gone neither to the model nor to the composer."""


class ClosedReviews:
    """`hand_back` gets typed text that has nowhere else to go."""

    def __init__(self, hand_back: Callable[[list[str]], None]) -> None:
        self._hand_back = hand_back
        self._by_source: dict[str, _Kept] = {}

    def keep(self, session: Session, for_good: bool) -> None:
        """A decided review is kept too, because its files can still change before they are written."""
        source, owed = session.proposal.source, session.decision is None
        self.release(source)
        if not carry_over.has_work(session):
            return
        timer = asyncio.get_running_loop().call_later(WAIT_FOR_REVISION, self._stop_waiting, source)
        self._by_source[source] = _Kept(session, timer, owed)
        if for_good or not session.review.files:
            self.release(source)

    def expect_revision(self, source: str) -> None:
        if kept := self._by_source.get(source):
            kept.timer.cancel()

    async def carry_over(self, session: Session) -> None:
        if not (kept := self._by_source.get(session.proposal.source)):
            return
        left_over = await asyncio.to_thread(carry_over.carry_over, kept.session, session)
        self._by_source.pop(session.proposal.source, None)
        if left_over and (kept.owed or kept.session.decision):
            session.say("Some of what you typed no longer fits this change. It is in the message box.", "warning")
            self._hand_back(left_over)

    def release(self, source: str) -> None:
        """No revision will come."""
        if kept := self._by_source.pop(source, None):
            kept.timer.cancel()
            self._pay(kept)

    def _stop_waiting(self, source: str) -> None:
        kept = self._by_source[source]
        kept.timer = asyncio.get_running_loop().call_later(_FORGET_AFTER, self.release, source)
        self._pay(kept)

    def _pay(self, kept: _Kept) -> None:
        if kept.owed and (pieces := carry_over.typed_text(kept.session)):
            self._hand_back(pieces)
        kept.owed = False
