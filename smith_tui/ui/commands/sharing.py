"""/copy and /export."""

import asyncio
from pathlib import Path

from smith_tui.assistant.assistant import Assistant
from smith_tui.model.choices import Choice, Choices
from smith_tui.model.errors import SmithError
from smith_tui.model.events import Notice
from smith_tui.model.paths import shorten
from smith_tui.ui.conversation_view import ConversationView
from smith_tui.ui.dialogs.picker import Picker
from smith_tui.ui.dialogs.question import Question
from smith_tui.ui.dialogs.showing import show_dialog
from smith_tui.workspace.limits import counted

_SUFFIXES = {"html": ".html", "md": ".md", "markdown": ".md"}


async def copy(view: ConversationView, which: str) -> None:
    answer, blocks = view.chat.last_answer(), view.chat.code_blocks()
    if not answer:
        raise SmithError("There is no answer to copy yet.")
    numbered = {str(number): block for number, block in enumerate(blocks, 1)}
    if not which or which in numbered:
        view.copy(numbered.get(which, answer))
    elif which != "code" or not blocks:
        raise SmithError(f"The last answer has {counted(len(blocks), 'code block')}. Use /copy, /copy code or /copy 1.")
    elif len(blocks) == 1:
        view.copy(blocks[0])
    else:
        choices = Choices(Choice(block, f"{n}  {block.strip()[:200]}") for n, block in numbered.items())
        if picked := await show_dialog(view, Picker("Copy which block?", choices, verb="copy", preview=str.splitlines)):
            view.copy(picked.value)


async def export(assistant: Assistant, view: ConversationView, name: str) -> None:
    folder = view.paths.folder
    if not assistant.title:
        raise SmithError("There is nothing to export yet.")
    usual = f"smith-{assistant.conversation_id}"
    if name in _SUFFIXES:
        name = usual + _SUFFIXES[name]
    question = "Export to which file?\nEnd its name in .html for a page with the diffs, or in .md for Markdown."
    if not (name := (name or await show_dialog(view, Question(question, f"{usual}.html")) or "").strip().strip("\"'")):
        return
    title, entries = assistant.title, await assistant.entries_to_export()

    def write() -> Path:
        from smith_tui.ui.export.html import to_html
        from smith_tui.ui.export.markdown import to_markdown

        try:
            path = folder / Path(name).expanduser()
            render = to_html if path.suffix.lower() in (".html", ".htm") else to_markdown
            data = render(entries, title, folder).encode(errors="replace")
            with path.open("xb") as file:
                file.write(data)
        except FileExistsError:
            raise SmithError(f"{name} exists, so nothing was exported. Give another name.") from None
        except (OSError, ValueError, RuntimeError) as error:
            raise SmithError(f"Cannot export to {name}: {getattr(error, 'strerror', error)}.") from None
        return path

    view.chat.show(Notice(f"Exported to {shorten(await asyncio.to_thread(write), folder)}"))
