"""A provider made of a plugin's own stream."""

from collections.abc import AsyncGenerator, AsyncIterator, Callable, Sequence

from smith_tui.agent.plugin_registry import explain
from smith_tui.model.errors import ProviderError
from smith_tui.model.events import TextDelta
from smith_tui.model.frozen import frozen
from smith_tui.model.messages import AssistantMessage, Origin, Text, ToolCall, Usage, whole_characters
from smith_tui.model.requests import ModelInfo, Request

Stream = Callable[[Request], AsyncIterator[str | ToolCall | Usage]]


@frozen
class PluginProvider:
    name: str
    pieces: Stream
    model_ids: Sequence[str]

    async def stream(self, request: Request) -> AsyncGenerator[TextDelta | AssistantMessage]:
        text, calls, usage = [], [], Usage()
        try:
            async for piece in self.pieces(request):
                match piece:
                    case ToolCall():
                        calls.append(piece)
                    case Usage():
                        usage = piece
                    case _:
                        text.append(whole_characters(piece))
                        yield TextDelta(text[-1])
        except Exception as error:
            raise ProviderError(f'The provider "{self.name}" failed. {explain(error)}') from None
        parts = [Text("".join(text))] if text else []
        yield AssistantMessage((*parts, *calls), Origin(self.name, "plugin", request.model), usage=usage)

    async def models(self) -> list[ModelInfo]:
        return [ModelInfo(model) for model in self.model_ids]

    async def close(self) -> None:
        """It holds no connection of Smith's."""
