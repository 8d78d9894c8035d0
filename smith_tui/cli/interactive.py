"""Opening the app, and what is printed once it has closed."""

import asyncio
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from smith_tui.cli.piped import piped_input, take_keys_from_terminal
from smith_tui.model.errors import SmithError
from smith_tui.model.summaries import pending_draft
from smith_tui.settings.load import load
from smith_tui.settings.paths import Paths
from smith_tui.ui.drawing.safe import one_line, visible
from smith_tui.ui.launch import Launch

if TYPE_CHECKING:
    from smith_tui.ui.app import SmithApp


def run_app(paths: Paths, flags: Mapping[str, Any], prompt: str, resume: str | None, pick: bool) -> int:
    loaded = load(paths, flags)
    _require_terminal()
    launch = Launch(paths, loaded, flags, prompt, _take_pipe(), resume, pick)
    while (app := _show(launch)).return_value == "tour":
        if status := run_tour(flags):
            return status
    for assistant in app.assistants if app.return_code != 129 else ():  # after a hang-up nobody reads it
        if assistant.title and (assistant is app.view.assistant or assistant.draft or assistant in app.stopped):
            which = "this conversation" if len(app.assistants) == 1 else f"“{one_line(assistant.title[:60])}”"
            stopped = ", which was stopped" * (assistant in app.stopped and len(app.assistants) > 1)
            print(f"To continue {which}{stopped}: smith -r {assistant.conversation_id}")
            if draft := assistant.draft:
                print(visible(pending_draft(draft.id, draft.mechanism, draft.files)))
    return app.return_code or 0


def run_tour(flags: Mapping[str, Any]) -> int:
    from smith_tui.cli.tour.project import tour

    _require_terminal()
    _take_pipe()
    with tour(flags.get("theme")) as launch:
        return _show(launch).return_code or 0


def _show(launch: Launch) -> "SmithApp":
    import smith_tui.ui.textual_private  # noqa: F401  # before anything else imports Textual
    from smith_tui.ui.app import SmithApp

    app = SmithApp(launch)

    async def show() -> None:
        try:
            await app.run_async()
        finally:
            await app.close()

    asyncio.run(show())
    if app.failure:
        raise app.failure
    return app


def _require_terminal() -> None:
    if not os.isatty(2):
        raise SmithError("The app needs a terminal. For a run without one, use smith -p PROMPT.")


def _take_pipe() -> str:
    """Read piped input, and then take the keys from the terminal."""
    if os.isatty(0):
        return ""
    piped = piped_input()
    take_keys_from_terminal()
    return piped
