"""Asking a model to place a sketch whose anchors leave doubt."""

import asyncio
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from smith_tui.api import Event, Smith, SmithError, ToolError
from smith_tui.plugins.cursor.checking import Unfaithful, checked
from smith_tui.plugins.cursor.shape import has_words
from smith_tui.plugins.cursor.sketch import Piece, lines_of

MAX_CHARACTERS = 100_000
_WHOLE_FILE, _MARGIN = 300, 80
"""Lines."""
_SYSTEM = """\
For this request you have one job: merge an update into some code. The update is a sketch. A comment such as \
"... existing code ..." in it stands for code that stays exactly as it is. Write every line of the update where it \
belongs, keep every line that it skips, and add nothing of your own. Answer with all of the merged code between \
<merged> and </merged>, and nothing else. If you cannot tell where it belongs, say why in one sentence instead."""


@dataclass(frozen=True)
class Edit:
    name: str
    text: str
    """Of the file, before the edit."""
    sketch: str
    instructions: str


async def merge(smith: Smith, model: str, edit: Edit, pieces: Sequence[Piece], remark: str = "") -> list[str]:
    """The file's new lines. Raises `ToolError` unless the answer passes every check."""
    old = lines_of(edit.text)
    start, end = await asyncio.to_thread(_window, pieces, old)
    code = "\n".join(old[start:end])
    if len(code) + len(edit.sketch) > MAX_CHARACTERS:
        raise ToolError(f"The code in question is over {MAX_CHARACTERS:,} characters, too much for the apply model.")
    instruction = " ".join(filter(None, [edit.instructions, remark]))
    prompt = f"<instruction>{instruction}</instruction>\n<code>\n{code}\n</code>\n<update>\n{edit.sketch}\n</update>"
    answer = await _ask(smith, model, edit.name, prompt)
    try:
        if len(answer) > 2 * MAX_CHARACTERS:
            raise Unfaithful("is far longer than the code and the sketch together")
        merged = await asyncio.to_thread(checked, pieces, old[start:end], _unwrapped(answer, edit), start + 1)
    except Unfaithful as fault:
        raise ToolError(f"The apply model's answer was refused: it {fault}.") from None
    if merged == old[start:end]:
        raise ToolError("The apply model changed nothing.")
    return [*old[:start], *merged, *old[end:]]


async def _ask(smith: Smith, model: str, name: str, prompt: str) -> str:
    stop = ""

    def hear(event: Event) -> None:
        nonlocal stop
        if event.type == "reply":
            stop = event.message.stop
            if event.message.calls:  # it would be told that there are no tools, and might try for ever
                asking.cancel()

    smith.set_status(f"applying a sketch to {name}")
    asking = asyncio.create_task(smith.run_agent(prompt, system=_SYSTEM, tools=(), model=model, on_event=hear))
    try:
        await asyncio.wait([asking])
        if asking.cancelled():
            raise SmithError("It called a tool instead of answering.")
        answer = asking.result()
    except SmithError as error:
        raise ToolError(f"The apply model failed. {error}") from None
    finally:
        asking.cancel()
        smith.set_status("")
    if stop in ("length", "refusal"):
        raise ToolError("The apply model's answer was cut short, so it was refused.")
    return answer


def _window(pieces: Sequence[Piece], old: list[str]) -> tuple[int, int]:
    """Of a long file, the part around every line that could anchor a piece. The rest cannot then be harmed."""
    if len(old) <= _WHOLE_FILE:
        return 0, len(old)
    counts = Counter(line.strip() for line in old if has_words(line))
    clues = set()
    for piece in pieces:
        known = {text for line in piece.lines if (text := line.strip()) in counts}
        if not known:
            return 0, len(old)
        rarest = min(counts[text] for text in known)
        clues |= {text for text in known if counts[text] == rarest}
    found = [index for index, line in enumerate(old) if line.strip() in clues]
    margin = _MARGIN + max(len(piece.lines) for piece in pieces)
    return max(found[0] - margin, 0), min(found[-1] + margin, len(old))


def _unwrapped(answer: str, edit: Edit) -> list[str]:
    """Models also answer in a code fence, or with the bare code."""
    start, end = answer.find("<merged>"), answer.rfind("</merged>")
    if 0 <= start < end:
        answer = answer[start + len("<merged>") : end]
    lines = lines_of(re.sub(r"\A[ \t]*\r?\n", "", answer).rstrip())
    is_own = any(text.lstrip().startswith("```") for text in (edit.text, edit.sketch))
    if len(lines) > 1 and lines[0].startswith("```") and not lines[-1].strip("`") and not is_own:
        return lines[1:-1]
    return lines
