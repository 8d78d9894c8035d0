"""A provider with a stream of its own. Use `--provider parrot`."""

from collections.abc import AsyncIterator

from smith_tui.api import Request, Smith, ToolCall, ToolResult, Usage, UserMessage


async def stream(request: Request) -> AsyncIterator[str | ToolCall | Usage]:
    match request.messages[-1]:
        case UserMessage(text="look"):
            yield ToolCall(f"call{len(request.messages)}", "ls", "{}")
        case UserMessage(text=text) | ToolResult(text=text):
            yield "I heard: "
            yield text
    yield Usage(input=1, output=1, cost=0)


def setup(smith: Smith) -> None:
    smith.add_stream("parrot", stream, models=["parrot-1"])
