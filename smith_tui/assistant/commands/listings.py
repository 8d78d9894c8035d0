"""/cost, /ps and /plugins."""

from smith_tui.assistant.parts import Parts
from smith_tui.assistant.view import View
from smith_tui.model.choices import Choice, Choices
from smith_tui.model.escaping import code, plain
from smith_tui.model.events import Told
from smith_tui.model.summaries import cost_words
from smith_tui.plugin_host.loading import DIALECTS, bundled_names
from smith_tui.workspace.limits import counted

_COUNTS = {"Input": "input", "Read from cache": "cache_read", "Written to cache": "cache_write", "Output": "output"}


async def cost(parts: Parts, view: View, arguments: str) -> None:
    usages, window = parts.conversation.usages, parts.agent.model.window
    rows = [f"| {label} | {sum(getattr(usage, name) for usage in usages):,} |" for label, name in _COUNTS.items()]
    size = f"of {window:,} tokens" if window else "tokens; the model's limit is unknown"
    total = f"**{cost_words(usages).capitalize() or 'Nothing spent'}** in {counted(len(usages), 'request')}."
    context = f"The context holds about {parts.agent.tokens_used:,} {size}."
    view.note("\n".join([f"{total} {context}", "", "| | Tokens |", "|---|--:|", *rows]))


async def processes(parts: Parts, view: View, arguments: str) -> None:
    if not (running := parts.processes.running):
        view.flash("Nothing is running in the background.")
        return
    choices = Choices(Choice(process, process.command.text, f"process {process.id}") for process in running)
    if picked := await view.pick("In the background", choices, verb="stop"):
        await picked.value.stop()
        number = picked.value.id
        parts.conversation.emit(Told(f"The user stopped background process {number}.", f"Stopped process {number}."))


async def plugins(parts: Parts, view: View, arguments: str) -> None:
    lines, loaded = ["## Plugins", ""], parts.plugins.all
    for plugin in loaded:
        tools = list(dict.fromkeys(offer.tool.name for offer in plugin.offers if offer.listed))
        brings = [*tools, *(f"/{name}" for name in plugin.commands), *plugin.keys, *plugin.providers]
        listed = ", ".join(brings[:12]) + (f" and {len(brings) - 12} more" if len(brings) > 12 else "")
        state = f"set aside: {plugin.problem}" if plugin.problem else listed
        lines.append(f"- {code(plugin.name)} {plain(f'({plugin.origin}) {state}')}")
    off = [name for name in bundled_names() if name not in (*DIALECTS, *(plugin.name for plugin in loaded))]
    if off:
        lines += ["", f"Off: {', '.join(off)}. Switch one on with `--plugin NAME`, or `plugins` in config.toml."]
    view.note("\n".join(lines))
