"""Undo, redo, rewind and the review after the fact, each taken through the gate."""

import asyncio
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal

from smith_tui.agent import feedback, undo
from smith_tui.agent.conversation import Conversation
from smith_tui.agent.gate import Gate, Landing
from smith_tui.agent.undo import Restoration
from smith_tui.model.changes import ChangeSet
from smith_tui.model.decisions import Decision, Proposal
from smith_tui.model.errors import SmithError
from smith_tui.model.events import Landed, Told
from smith_tui.model.frozen import frozen
from smith_tui.model.paths import shorten
from smith_tui.workspace.commit import restore


@frozen
class Restorer:
    gate: Gate
    conversation: Conversation
    folder: Path

    async def undo(self) -> Decision:
        return await self._restore(
            lambda: undo.plan_undo(self.conversation.entries, self.gate.history),
            "Undo",
            "undo",
            "undid earlier changes",
        )

    async def redo(self) -> Decision:
        return await self._restore(
            lambda: undo.plan_redo(self.conversation.entries, self.gate.history), "Redo", "redo", "redid undone changes"
        )

    async def rewind(self, turn: int, conversation_too: bool) -> Decision:
        """Put the files back as they were before a message. The model is told only if it would not know."""
        plan = lambda: undo.plan_rewind(self.conversation.entries, self.gate.history, turn)  # noqa: E731
        return await self._restore(plan, "Rewind", "undo", "put files back", turn if conversation_too else None)

    async def rewind_conversation(self, turn: int) -> None:
        """Leave the files. The model, which forgets having changed them, is told which they are."""
        changed = await self._changed_since(turn)
        self.conversation.rewind(turn)
        if changed:
            names = "\n".join(shorten(path, self.folder) for path in changed[:100])
            told = f"The user went back in the conversation, and kept later changes to these files:\n{names}"
            self.conversation.emit(Told(told, "Went back in the conversation. The files stay as they are."))

    async def has_changes_since(self, turn: int) -> bool:
        return bool(await self._changed_since(turn))

    async def _changed_since(self, turn: int) -> tuple[Path, ...]:
        try:
            plan = await asyncio.to_thread(undo.plan_rewind, self.conversation.entries, self.gate.history, turn)
        except SmithError:
            return ()
        return plan.changes.paths

    async def review(self, turn: int | None) -> Decision:
        """Review what a turn changed, or the whole conversation. Dropped hunks are reverted."""
        plan = lambda: undo.plan_diff(self.conversation.entries, self.gate.history, turn)  # noqa: E731
        title = "This conversation" if turn is None else "Last turn"
        return await self._restore(plan, title, "revert", "reverted or rewrote part of your changes")

    async def _restore(
        self,
        plan: Callable[[], Restoration],
        title: str,
        cause: Literal["undo", "redo", "revert"],
        did: str,
        rewind_to: int | None = None,
    ) -> Decision:
        restoration = Restoration(ChangeSet(()), ())
        decision = Decision(None)

        async def propose(stale: Sequence[Path]) -> Proposal:
            nonlocal restoration
            restoration = await asyncio.to_thread(plan)
            if not restoration.changes.changes:
                raise SmithError(" ".join(["No file would change.", *restoration.warnings]))
            return Proposal(restoration.changes, "you asked for it", title, cause == "revert", restoration.warnings)

        async def report(landing: Landing) -> None:
            nonlocal decision
            decision = landing.decision
            if not landing.records:
                return
            told = await asyncio.to_thread(feedback.on_restoring, did, landing.committed, self.folder)
            if rewind_to is not None:
                self.conversation.rewind(rewind_to)
            self.conversation.emit(Landed(landing.records, cause, restoration.turns))
            self.conversation.emit(Told(told))

        await self.gate.land(propose, report, lambda changes, journals: restore(changes, journals, restoration.made))
        return decision
