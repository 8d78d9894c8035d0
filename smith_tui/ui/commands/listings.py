"""/cost, /ps and /plugins."""

from typing import TYPE_CHECKING

from smith_tui.model.events import Told
from smith_tui.plugin_host.loading import DIALECTS, bundled_names
from smith_tui.ui.bars.status import cost_words
from smith_tui.ui.commands.palette import code, plain
from smith_tui.ui.dialogs.choices import Choice, Choices
from smith_tui.ui.dialogs.picker import Picker
from smith_tui.workspace.limits import counted

if TYPE_CHECKING:
    from smith_tui.ui.desk import Desk

_COUNTS = {"Input": "input", "Read from cache": "cache_read", "Written to cache": "cache_write", "Output": "output"}


async def cost(desk: "Desk", arguments: str) -> None:
    usages, window = desk.conversation.usages, desk.agent.model.window
    rows = [f"| {label} | {sum(getattr(usage, name) for usage in usages):,} |" for label, name in _COUNTS.items()]
    size = f"of {window:,} tokens" if window else "tokens; the model's limit is unknown"
    total = f"**{cost_words(usages).capitalize() or 'Nothing spent'}** in {counted(len(usages), 'request')}."
    context = f"The context holds about {desk.agent.tokens_used:,} {size}."
    desk.app.chat.note("\n".join([f"{total} {context}", "", "| | Tokens |", "|---|--:|", *rows]))


async def processes(desk: "Desk", arguments: str) -> None:
    if not (running := desk.assistant.processes.running):
        desk.app.notify("Nothing is running in the background.")
        return
    choices = Choices(Choice(process, process.command.text, f"process {process.id}") for process in running)
    if picked := await desk.ask(Picker("In the background", choices, verb="stop")):
        await picked.value.stop()
        number = picked.value.id
        desk.conversation.emit(Told(f"The user stopped background process {number}.", f"Stopped process {number}."))


async def plugins(desk: "Desk", arguments: str) -> None:
    lines, loaded = ["## Plugins", ""], desk.assistant.plugins.all
    for plugin in loaded:
        tools = list(dict.fromkeys(offer.tool.name for offer in plugin.offers if offer.listed))
        brings = [*tools, *(f"/{name}" for name in plugin.commands), *plugin.keys, *plugin.providers]
        listed = ", ".join(brings[:12]) + (f" and {len(brings) - 12} more" if len(brings) > 12 else "")
        state = f"set aside: {plugin.problem}" if plugin.problem else listed
        lines.append(f"- {code(plugin.name)} {plain(f'({plugin.origin}) {state}')}")
    off = [name for name in bundled_names() if name not in (*DIALECTS, *(plugin.name for plugin in loaded))]
    if off:
        lines += ["", f"Off: {', '.join(off)}. Switch one on with `--plugin NAME`, or `plugins` in config.toml."]
    desk.app.chat.note("\n".join(lines))
