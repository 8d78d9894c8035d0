"""Every slash command, and finding the one that a line names."""

import difflib
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from smith_tui.assistant.assistant import Assistant
from smith_tui.model.errors import SmithError
from smith_tui.ui.commands import changes, conversations, listings, models, palette, rules, sharing, themes

if TYPE_CHECKING:
    from smith_tui.ui.desk import Desk


class Slash(NamedTuple):
    description: str
    run: Callable[["Desk", str], Awaitable[None]]


async def _quit(desk: "Desk", arguments: str) -> None:
    desk.app.exit()


async def _search(desk: "Desk", text: str) -> None:
    await desk.search_line.open(text)


COMMANDS = {
    "help": Slash("List the commands and keys", palette.show_help),
    "diff": Slash("Review what the last turn changed; /diff all, the whole conversation", changes.diff),
    "undo": Slash("Take back the last turn's changes", changes.undo),
    "redo": Slash("Take back an undo", changes.redo),
    "rewind": Slash("Go back to an earlier message: files, conversation or both", changes.rewind),
    "new": Slash("Start a new conversation", conversations.new),
    "resume": Slash("Open, search or delete saved conversations", conversations.resume),
    "name": Slash("Name this conversation", conversations.name),
    "fork": Slash("Go on in a copy of this conversation", conversations.fork),
    "compact": Slash("Summarise the context, optionally with a focus", conversations.compact),
    "model": Slash("Choose a model, of any provider", models.model),
    "thinking": Slash("Set how much the model thinks", models.thinking),
    "mode": Slash("Choose what runs without asking", rules.mode),
    "permissions": Slash("List and remove rules", rules.permissions),
    "search": Slash("Search this conversation", _search),
    "copy": Slash("Copy the last answer; /copy code, one of its code blocks", sharing.copy),
    "export": Slash("Save this conversation as Markdown or HTML", sharing.export),
    "theme": Slash("Choose the colours", themes.theme),
    "cost": Slash("Show tokens and cost", listings.cost),
    "ps": Slash("List and stop background processes", listings.processes),
    "plugins": Slash("List the plugins", listings.plugins),
    "quit": Slash("Quit", _quit),
}
_UNLISTED = {"clear": conversations.new, "exit": _quit, "palette": palette.palette}


def listing(assistant: Assistant) -> list[tuple[str, str]]:
    """Smith's own commands cannot be replaced."""
    added = {name: template.description for name, template in assistant.templates.items()}
    added |= {name: each.description for plugin in assistant.plugins.active for name, each in plugin.commands.items()}
    own = [(name, command.description) for name, command in COMMANDS.items()]
    return own + [(name, description) for name, description in added.items() if name not in COMMANDS]


async def run(desk: "Desk", name: str, arguments: str, line: str = "", images: Sequence[Path] = ()) -> None:
    """A line that cannot be carried out goes back to the composer."""
    assistant, line = desk.assistant, line or f"/{name} {arguments}".strip()
    if name in COMMANDS:
        return await COMMANDS[name].run(desk, arguments)
    if name not in (known := dict(listing(assistant))):
        assistant.read_templates()  # the file may be newer than this run
        known = dict(listing(assistant))
    if any(name in plugin.commands for plugin in assistant.plugins.active):
        return await desk.run_plugin_command(line)
    if name in known:
        return await assistant.say(line, images)
    if name in _UNLISTED:
        return await _UNLISTED[name](desk, arguments)
    if desk.app.composer.is_blank() and arguments:
        desk.app.composer.take(line)
    near = difflib.get_close_matches(name, known, 1)
    hint = f"Did you mean /{near[0]}?" if near else "/help lists them."
    raise SmithError(f"There is no command /{name}. {hint} To send it as a message, begin with a space.")
