"""The chat pane at the usual size and at ten times that. Run: python -m benchmarks.chat, in tests/.

Figures are milliseconds of CPU. A ratio near 1 means that size does not matter; near 10, that the cost is linear.
"""

import asyncio
import time
from collections import defaultdict
from contextlib import contextmanager

from rig.chat import FOLDER, chat_on_screen, ended, replied, said
from smith_tui.model.changes import FileRecord
from smith_tui.model.events import Entry, Landed, TextDelta
from smith_tui.model.messages import ToolCall
from smith_tui.ui.export.html import to_html
from smith_tui.ui.export.markdown import to_markdown

SIZE = (120, 40)
FRAME_CHARACTERS = 130


def section(n):
    prose = f"The **delay** of try {n} comes from `Client.delay`, and is doubled after each failure. " * 4
    code = "".join(f"def retry_{n}_{k}(request):\n    return send(request, delay={k})\n" for k in range(4))
    return f"## Step {n}\n\n{prose}\n\n- first of {n}\n- second\n\n```python\n{code}```\n\n"


def answer(characters):
    return "".join(map(section, range(characters // 500)))[:characters]


def fence(lines):
    return "```python\n" + "".join(f"value_{n} = compute({n}, 'text')  # note\n" for n in range(lines)) + "```"


def turn(n):
    record = FileRecord("/shop/a.py", None, None, "modified", 1, 1, f"@@ -1 +1 @@\n-delay = {n}\n+delay = {n + 1}\n")
    call = replied(ToolCall("1", "edit", "{}")), Landed((record,), "edit", call_id="1"), ended("1", "edit", "", "a.py")
    return [said(f"question {n}"), *call, replied(section(n) * 3)]


@contextmanager
def timed(figures, name, repeats=1):
    start = time.process_time()
    yield
    figures[name].append((time.process_time() - start) * 1000 / repeats)


def stream(app, text, figures, name):
    starts = range(0, len(text), FRAME_CHARACTERS)
    with timed(figures, name, len(starts)):
        for start in starts:
            app.chat.show(TextDelta(text[start : start + FRAME_CHARACTERS]))
            app.chat.repaint()


async def measure(scale, figures):
    saved = [event for n in range(200 * scale) for event in turn(n)]
    async with chat_on_screen(size=SIZE) as (app, _):
        with timed(figures, "200 turns: load and draw"):
            app.chat.load(saved)
            app.chat.repaint()
        with timed(figures, "200 turns: page up", 50):
            for _ in range(50):
                app.chat.page(-1)
                app.chat.repaint()
        stream(app, answer(4000), figures, "200 turns: a streamed frame, scrolled up")
        app.chat.follow()
        stream(app, answer(4000), figures, "200 turns: a streamed frame")
        with timed(figures, "200 turns: search"):
            await app.chat.search("question 7")
    for name, text in (("40 KB answer", answer(40_000 * scale)), ("500-line fence", fence(500 * scale))):
        async with chat_on_screen(size=SIZE) as (app, _):
            stream(app, text, figures, f"{name}: a streamed frame")
            with timed(figures, f"{name}: load and draw"):
                app.chat.load([replied(text)])
                app.chat.repaint()
    entries = [Entry(n + 1, n or None, 0, event) for n, event in enumerate(saved[: len(saved) // 10])]
    for export in (to_markdown, to_html):
        with timed(figures, f"20 turns: {export.__name__}"):
            export(entries, "Title", FOLDER)


async def compare(measure):
    await measure(1, defaultdict(list))  # so that neither size pays for imports
    figures = defaultdict(list)
    for scale in (1, 10):
        await measure(scale, figures)
    print(f"{'':48}{'usual':>9}{'x10':>9}{'ratio':>7}")
    for name, (usual, large) in figures.items():
        print(f"{name:48}{usual:9.2f}{large:9.2f}{large / usual:7.1f}")


if __name__ == "__main__":
    asyncio.run(compare(measure))
