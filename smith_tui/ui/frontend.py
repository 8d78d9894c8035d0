"""The part of the screen that plugins reach."""

import asyncio
import textwrap
import time
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from smith_tui.ui.dialogs.choices import Choice, Choices
from smith_tui.ui.dialogs.picker import Picker
from smith_tui.ui.dialogs.question import Question

if TYPE_CHECKING:
    from smith_tui.ui.desk import Desk

_QUIET = 1.0
_LONG = 68
"""An option of more characters may be cut in the list, so it is also shown whole."""


class Frontend:
    def __init__(self, desk: "Desk") -> None:
        self._desk, self._app = desk, desk.app

    async def choose(self, question: str, options: Sequence[str], many: bool, other: bool) -> list[str]:
        await self._pause_in_typing()
        typed = (lambda text: Choice(text, text, "your own answer")) if other else None
        choices = Choices((Choice(option, option) for option in options), typed)
        placeholder = "Type to search, or give your own answer" if other else "Type to search"
        in_full = partial(textwrap.wrap, width=_LONG) if any(len(option) > _LONG for option in options) else None
        picked = await self._desk.ask(Picker(question, choices, many=many, preview=in_full, placeholder=placeholder))
        return list(picked.values) if picked else []

    async def ask(self, question: str, default: str) -> str | None:
        await self._pause_in_typing()
        return await self._desk.ask(Question(question, default))

    def set_status(self, plugin: str, text: str) -> None:
        self._app.status_line.status.items[plugin] = text
        self._app.status_line.repaint()

    def set_panel(self, plugin: str, title: str, lines: Sequence[str]) -> None:
        self._app.tray.show_panel(plugin, title, lines)

    async def _pause_in_typing(self) -> None:
        """Keys meant for a draft must not answer the question."""
        composer = self._app.composer
        while not composer.is_blank() and (wait := composer.last_key_at + _QUIET - time.monotonic()) > 0:
            await asyncio.sleep(wait)
        if self._desk.agent.busy:
            self._desk.alert("A question waits for you.")
