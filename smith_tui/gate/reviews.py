"""The one queue in which an assistant's reviews wait for the user."""

import asyncio
import itertools
from dataclasses import replace

from smith_tui.conversation.conversation import Conversation
from smith_tui.model.changes import ChangeSet
from smith_tui.model.decisions import Decision, Frontend, Proposal
from smith_tui.model.errors import SmithError
from smith_tui.model.events import Notice
from smith_tui.permissions.permissions import Permissions
from smith_tui.workspace import watcher
from smith_tui.workspace.commit import Stale


class ReviewQueue:
    def __init__(self, frontend: Frontend | None, conversation: Conversation, permissions: Permissions) -> None:
        self.frontend = frontend
        """Without one, whatever would ask is refused."""
        self.turn = asyncio.Lock()
        """Hold it around `ask_now`."""
        self._conversation, self._permissions = conversation, permissions
        self._ids = itertools.count(1)

    async def ask(self, proposal: Proposal) -> Decision:
        async with self.turn:
            return await self.ask_now(proposal)

    async def ask_now(self, proposal: Proposal) -> Decision:
        if not self.frontend:
            return Decision(None)
        folder = self._permissions.project
        proposal = replace(proposal, id=next(self._ids), conversation=self._conversation.id, folder=folder)
        decision = await self.frontend.review(proposal)
        if decision.grant:
            try:
                self._permissions.grant(decision.grant)
            except SmithError as error:
                self._conversation.emit(Notice(f"The rule was not kept. {error}", "warning"))
        hides = self._permissions.hides  # A comment goes to the model, and must not quote a denied file to it.
        comments = (replace(one, quote="") if one.path and hides(one.path) else one for one in decision.comments)
        return replace(decision, comments=tuple(comments))

    async def ask_watching(self, proposal: Proposal, on_disk: ChangeSet) -> Decision:
        """Raises Stale, and withdraws the proposal, if one of its files changes first."""
        async with self.turn:
            asking = asyncio.create_task(self.ask_now(proposal))
            watching = asyncio.create_task(watcher.changed(on_disk))
            try:
                await asyncio.wait([asking, watching], return_when=asyncio.FIRST_COMPLETED)
                if not asking.done() and not watching.exception():
                    raise Stale(watching.result())
                return await asking
            finally:
                watching.cancel()
                asking.cancel()
                await asyncio.wait([asking])
