"""Approve, reject or rehearse."""

import asyncio
from dataclasses import replace

from smith_tui.model.decisions import Decision, Grant
from smith_tui.ui.review.state.session import Box, Session


async def approve(session: Session, grant: Grant | None = None) -> None:
    session.decision = replace(await asyncio.to_thread(session.review.approval), grant=grant)


async def rehearse(session: Session) -> None:
    if session.proposal.rehearsable:
        session.decision = replace(await asyncio.to_thread(session.review.approval), rehearse=True)
        return
    why = session.proposal.why_no_rehearsal
    session.say(why or "Rehearsal needs the sandbox plugin: smith --plugin sandbox", "warning")


def reject(session: Session, reason: str = "") -> None:
    """Changes that have landed stay as they are: approving none of them would revert them all."""
    untouched = session.proposal.subject if session.proposal.landed else None
    session.decision = Decision(untouched, reason, session.review.remarks())


def ask_for_reason(session: Session) -> None:
    if session.proposal.landed:
        session.box = Box("A note for the model", "close the review", _submit)
    else:
        session.box = Box("What should the model do instead?", "reject", _submit)


async def _submit(session: Session, box: Box) -> None:
    reject(session, box.text.strip())
