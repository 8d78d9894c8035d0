"""From the first paint to a ready desk: trust, the agent, a provider, and then the user's messages."""

import asyncio
import gc
from dataclasses import replace
from typing import TYPE_CHECKING

from smith_tui import __version__
from smith_tui.assistant.assistant import Assistant
from smith_tui.conversation.archive import Opened
from smith_tui.model.decisions import Document, Proposal
from smith_tui.model.errors import SettingsError, did_you_mean
from smith_tui.settings.load import Loaded, load
from smith_tui.settings.trust import ProjectFile, Untrusted, trust
from smith_tui.ui.chat.preload import preload
from smith_tui.ui.commands.conversations import resume
from smith_tui.ui.commands.palette import all_shortcuts
from smith_tui.ui.commands.setup import set_up
from smith_tui.ui.desk import Desk

if TYPE_CHECKING:
    from smith_tui.ui.app import SmithApp

_REQUEST_FIRST = 0.15
"""Seconds in which a message that is already waiting has the processor to itself."""
_WELCOME = (
    f"Smith {__version__}",
    "Nothing lands unseen, and anything that landed can be undone.",
    "Ask for a change. You see the diff before it is written; /undo takes it back.",
)


async def serve(app: "SmithApp", opened: Opened | None) -> None:
    """Runs until the app ends. Raises SmithError if Smith cannot start."""
    launch = app.launch
    _check_keys(launch.loaded)
    loaded, notes = await _settle_trust(app)
    assistant = app.assistant = Assistant(loaded, launch.paths)
    desk = Desk(app, assistant)
    if opened is None:
        app.chat.welcome(_WELCOME)
    await assistant.start(opened, launch.plugins)
    app.desk = desk
    desk.show_status()
    desk.show_state()
    for note in filter(None, [*notes, app.themes.problem]):
        assistant.warn(note)
    gc.freeze()
    gc.enable()
    if launch.pick:
        await app.reporting(resume(desk, ""))
    if not assistant.has_provider:
        await set_up(desk, first=True)
    if launch.prompt or launch.piped:
        await app.reporting(desk.receive(launch.prompt, piped=launch.piped))
    app.themes.watch()
    app.spawn(_warm_up(desk))
    while True:
        sent = await app.inbox.get()
        await app.reporting(desk.receive(sent.text, sent.images))


async def _warm_up(desk: Desk) -> None:
    """Load what the first turn needs while the user is still typing."""
    await desk.assistant.agent.warm_up()
    await asyncio.sleep(_REQUEST_FIRST)
    await asyncio.to_thread(preload, desk.app.looks)
    await desk.app.review_pane()
    desk.show_status()


def _check_keys(loaded: Loaded) -> None:
    known = [shortcut.action for shortcut in all_shortcuts()]
    for action in loaded.settings.keys:
        if action not in known:
            hint = did_you_mean(action, known, "/help lists them.")
            raise SettingsError(f'config.toml, [keys]: there is no action "{action}". {hint}')


async def _settle_trust(app: "SmithApp") -> tuple[Loaded, list[str]]:
    launch = app.launch
    untrusted = launch.loaded.untrusted
    if untrusted is None:
        return launch.loaded, []
    ignored = "This project's own settings are ignored, but for its deny rules. Smith asks again at its next start."
    if untrusted.problem:
        return launch.loaded, [f"{untrusted.problem} {ignored}"]
    why = "these files can run code and allow commands, and count only if you trust them"
    shown = Document(_describe(untrusted))
    decision = await (await app.review_pane()).review_alone(Proposal(shown, why, "Trust this project?"))
    if decision.approved != shown:
        return launch.loaded, [ignored]
    await asyncio.to_thread(trust, launch.paths, untrusted)
    loaded = await asyncio.to_thread(load, launch.paths, launch.flags)
    app.launch = replace(launch, loaded=loaded)
    if loaded.settings.theme != launch.loaded.settings.theme:
        app.themes.chosen = loaded.settings.theme
        app.apply_theme(app.themes.first())
    return loaded, [ignored] if loaded.untrusted else []


def _describe(untrusted: Untrusted) -> str:
    def section(file: ProjectFile) -> str:
        mark = " (changed)" if untrusted.was_trusted and file.is_changed else ""
        return f"# {file.name}{mark}\n\n{'A binary file.' if file.is_binary else file.text.rstrip()}\n"

    return "\n".join(map(section, sorted(untrusted.files, key=lambda file: not file.is_changed)))
