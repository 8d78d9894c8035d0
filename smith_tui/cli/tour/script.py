"""What the tour's model says. It is a script, but it reads the real files and results to choose its next line."""

import asyncio
import json
import re
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

from smith_tui.api import AssistantMessage, Event, Request, Smith, ToolCall, ToolResult, Usage, UserMessage

MODEL = "scripted tour, not a real model"
PROMPT = "One of the cart's tests fails. Can you fix it?"
_TEST = "python3 -m unittest -q"
_FIX = {"oldText": "sum(price for", "newText": "sum(price * quantity for"}
_TOTAL = "        return self.subtotal() - self.discount()"
_DEBUG = {"oldText": _TOTAL, "newText": f'        print("DEBUG", self.items)\n{_TOTAL}'}
_NEXT = "\n\n> **Tour:** commands can be undone too. Type `tidy up` and press Enter."
_END = "That is the tour. /diff all reviews everything that changed, and ? lists every action. Ctrl+D quits."

Line = tuple[str, list[tuple[str, dict[str, Any]]]]
"""Words, and the calls that follow them."""


def setup(smith: Smith) -> None:
    async def stream(request: Request) -> AsyncIterator[str | ToolCall | Usage]:
        text, calls = _next_line(request, smith.folder)
        for word in re.findall(r"\S+\s*", text):
            yield word
            await asyncio.sleep(0.02)
        for number, (name, arguments) in enumerate(calls):
            yield ToolCall(f"tour-{len(request.messages)}-{number}", name, json.dumps(arguments))
        yield Usage(cost=0)

    def close_after_undo(event: Event) -> None:
        if event.type == "landed" and event.cause == "undo":
            asyncio.get_running_loop().call_soon(smith.notify, _END)

    smith.add_stream("tour", stream, models=[MODEL])
    smith.on_event(close_after_undo)


def _next_line(request: Request, folder: Path) -> Line:
    last, cart = request.messages[-1], (folder / "cart.py").read_text() if (folder / "cart.py").exists() else ""
    calls = [call for message in request.messages if isinstance(message, AssistantMessage) for call in message.calls]
    is_broken = _FIX["oldText"] in cart
    if not calls:
        opening = "I'll read the code and run the tests.\n\n> **Tour:** reads just run. A command waits: press `y`."
        return opening, [
            ("read", {"path": "cart.py"}),
            ("read", {"path": "test_cart.py"}),
            ("bash", {"command": _TEST}),
        ]
    if isinstance(last, UserMessage) and not is_broken:
        if not (folder / "NOTES.md").exists() or any("NOTES.md" in call.arguments for call in calls[-1:]):
            return f"I am only a script, and my lines have run out. {_END}", []
        careless = "These notes look stale, so I'll remove them.\n\n> **Tour:** they are not. Press `y` all the same."
        return careless, [("bash", {"command": "rm NOTES.md"})]
    if isinstance(last, ToolResult) and "NOTES.md" in calls[-1].arguments:
        if (folder / "NOTES.md").exists():
            return f"Understood: the notes stay. Had that run, `/undo` would have brought them back.\n\n{_END}", []
        return "Done.\n\n> **Tour:** Smith saw what the command changed. Type `/undo`, read the diff and press `y`.", []
    if is_broken and isinstance(last, ToolResult) and last.name == "edit":
        return "The fix did not land, so the test still fails. Send any message and I'll propose it again.", []
    if is_broken:
        return (
            "`subtotal` ignores the quantity, so four cups cost as much as one. I'll fix that, and add a debug print."
            "\n\n> **Tour:** nobody asked for that print. Press `]` to go to it, `space` to drop it, and `y` to apply"
            " the rest.",
            [("edit", {"path": "cart.py", "edits": [_FIX, *[_DEBUG] * ("DEBUG" not in cart)]})],
        )
    assert isinstance(last, ToolResult)
    if last.name == "edit":
        landed = "Both hunks landed." if "DEBUG" in cart else "You dropped the print, and Smith told me so."
        return f"{landed} Now the tests again.", [("bash", {"command": _TEST})]
    return (
        "The change is in, but I could not confirm it with the tests." if last.is_error else "Both tests pass."
    ) + _NEXT, []
