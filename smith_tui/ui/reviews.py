"""The review pane's place in the app: beside the chat, one review at a time."""

import asyncio
from typing import TYPE_CHECKING

from smith_tui.model.decisions import Decision, Proposal
from smith_tui.ui.review.widgets.pane import ReviewPane
from smith_tui.ui.terminal.external_editor import edit_text

if TYPE_CHECKING:
    from smith_tui.ui.app import SmithApp


class Reviews(ReviewPane):
    app: "SmithApp"

    def __init__(self, app: "SmithApp") -> None:
        super().__init__(app.launch.paths.folder, app.composer, app.launch.loaded.settings.keys)
        self._one_at_a_time = asyncio.Lock()
        self._alone: asyncio.Task[Decision] | None = None

    async def review(self, proposal: Proposal) -> Decision:
        async with self._one_at_a_time:
            self._make_room(True)
            try:
                return await super().review(proposal)
            finally:
                self._make_room(False)

    async def review_alone(self, proposal: Proposal) -> Decision:
        """For a review that no turn waits for. `withdraw` rejects it."""
        self._alone = asyncio.create_task(self.review(proposal))
        await asyncio.wait([self._alone])
        return Decision(None) if self._alone.cancelled() else self._alone.result()

    def withdraw(self) -> None:
        if self._alone:
            self._alone.cancel()

    def on_review_pane_hints_changed(self) -> None:
        self.app.hint_line.repaint()

    def on_review_pane_edit_externally(self, request: ReviewPane.EditExternally) -> None:
        async def edit() -> None:
            text = await edit_text(self.app, request.text, request.suffix)
            if not request.future.done():
                request.future.set_result(text)

        self.run_worker(edit())

    def _make_room(self, reviewing: bool) -> None:
        if self.is_attached and self.app.is_running:
            self.app.panes.set_class(reviewing, "reviewing")
            self.app.activity.wait_for_user(reviewing)
            if self.app.desk:
                self.app.desk.show_state(reviewing)
