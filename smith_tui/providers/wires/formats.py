"""What each wire format's module provides. A module is imported when it is first used."""

import json
import re
from collections.abc import Mapping
from dataclasses import field
from importlib import import_module
from typing import Protocol, cast

from pydantic_core import to_json

from smith_tui.model.frozen import frozen
from smith_tui.model.messages import Json, Usage, whole_characters
from smith_tui.model.requests import ModelInfo, Request, Wire
from smith_tui.providers.credentials import Key
from smith_tui.providers.partial_reply import PartialReply

FOREIGN_SIGNATURE = "skip_thought_signature_validator"
"""Google's stand-in for the signature of a call that another model made."""


@frozen
class Target:
    """Who is asked."""

    kind: str
    """The preset whose deviations apply."""
    model: ModelInfo


@frozen
class Post:
    route: str
    body: Json
    headers: Mapping[str, str] = field(default_factory=dict)

    def encode(self) -> bytes:
        try:
            return to_json(self.body)  # several times as quick as `json` on a long conversation
        except ValueError:  # half a surrogate pair, or nesting too deep for it
            return whole_characters(json.dumps(self.body, ensure_ascii=False, separators=(",", ":"))).encode()


class Reader(Protocol):
    """Fills a reply from one response, and raises `Failure` where the provider says that the reply failed."""

    def event(self, data: Json) -> None: ...

    def whole(self, data: Json) -> None:
        """Read a reply that came in one piece."""


class WireFormat(Protocol):
    def headers(self, key: Key) -> dict[str, str]: ...

    def call_id(self, target: Target) -> re.Pattern[str]:
        """The ids that may go back as they came."""

    def post(self, request: Request, target: Target) -> Post:
        """The request's messages have been through `history.adapt`."""

    def reader(self, partial: PartialReply) -> Reader: ...


_MODULES = {"anthropic": "anthropic", "openai": "responses", "openai-chat": "chat", "gemini": "gemini"}


def wire_format(wire: Wire) -> WireFormat:
    return cast(WireFormat, import_module(f"smith_tui.providers.wires.{_MODULES[wire]}"))


def bearer(key: Key) -> dict[str, str]:
    return {"authorization": f"Bearer {key.value}"} if key.value else {}


def usage_within(prompt: int, cache_read: int, cache_write: int, output: int, cost: float | None = None) -> Usage:
    """Usage from a format whose count of the prompt includes the cached tokens."""
    return Usage(max(0, prompt - cache_read - cache_write), cache_read, cache_write, output, cost)
