"""/copy and /export."""

import asyncio
from pathlib import Path
from typing import TYPE_CHECKING

from smith_tui.model.errors import SmithError
from smith_tui.model.events import Notice
from smith_tui.model.paths import shorten
from smith_tui.ui.dialogs.choices import Choice, Choices
from smith_tui.ui.dialogs.picker import Picker
from smith_tui.ui.dialogs.question import Question
from smith_tui.workspace.limits import counted

if TYPE_CHECKING:
    from smith_tui.ui.desk import Desk

_SUFFIXES = {"html": ".html", "md": ".md", "markdown": ".md"}


async def copy(desk: "Desk", which: str) -> None:
    answer, blocks = desk.app.chat.last_answer(), desk.app.chat.code_blocks()
    if not answer:
        raise SmithError("There is no answer to copy yet.")
    numbered = {str(number): block for number, block in enumerate(blocks, 1)}
    if not which or which in numbered:
        desk.copy(numbered.get(which, answer))
    elif which != "code" or not blocks:
        raise SmithError(f"The last answer has {counted(len(blocks), 'code block')}. Use /copy, /copy code or /copy 1.")
    elif len(blocks) == 1:
        desk.copy(blocks[0])
    else:
        choices = Choices(Choice(block, f"{n}  {block.strip()[:200]}") for n, block in numbered.items())
        if picked := await desk.ask(Picker("Copy which block?", choices, verb="copy", preview=str.splitlines)):
            desk.copy(picked.value)


async def export(desk: "Desk", name: str) -> None:
    conversation, folder = desk.conversation, desk.paths.folder
    if not conversation.turns:
        raise SmithError("There is nothing to export yet.")
    usual = f"smith-{conversation.id}"
    if name in _SUFFIXES:
        name = usual + _SUFFIXES[name]
    question = "Export to which file?\nEnd its name in .html for a page with the diffs, or in .md for Markdown."
    if not (name := (name or await desk.ask(Question(question, f"{usual}.html")) or "").strip().strip("\"'")):
        return
    title = conversation.name or " ".join(conversation.turns[0][1].message.text[:80].split())
    entries, hides = list(conversation.branch), desk.assistant.gate.permissions.hides

    def write() -> Path:
        from smith_tui.conversation.redaction import redacted
        from smith_tui.ui.export.html import to_html
        from smith_tui.ui.export.markdown import to_markdown

        try:
            path = folder / Path(name).expanduser()
            render = to_html if path.suffix.lower() in (".html", ".htm") else to_markdown
            data = render(redacted(entries, hides), title, folder).encode(errors="replace")
            with path.open("xb") as file:
                file.write(data)
        except FileExistsError:
            raise SmithError(f"{name} exists, so nothing was exported. Give another name.") from None
        except (OSError, ValueError, RuntimeError) as error:
            raise SmithError(f"Cannot export to {name}: {getattr(error, 'strerror', error)}.") from None
        return path

    conversation.emit(Notice(f"Exported to {shorten(await asyncio.to_thread(write), folder)}"))
