"""What a scripted model is told to say, and what it was asked."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from email.message import Message
from functools import cached_property
from typing import Any, Literal

Json = dict[str, Any]

SIGNATURE = "c2lnbmVkIGJ5IHRoZSBzY3JpcHQ="


@dataclass(frozen=True)
class Call:
    """A tool call. A `str` of arguments is sent as is, so it may be malformed on purpose.

    `freeform` makes it a custom (raw text) tool call; only the Responses format has those.
    """

    name: str
    arguments: Json | str = field(default_factory=dict)
    freeform: bool = False

    @property
    def raw(self) -> str:
        return self.arguments if isinstance(self.arguments, str) else json.dumps(self.arguments)


@dataclass(frozen=True)
class Reply:
    """One model turn."""

    text: str = ""
    calls: Sequence[Call] = ()
    chunk: int = 4  # characters per delta
    delay: float = 0.0  # seconds between deltas, kept on a fixed schedule
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)
    error_body: Json | str | None = None  # sent when status is not 200
    cut_after: int | None = None  # drop the connection after this many events
    finish: str | None = None  # "length" and "content_filter" are translated per format
    input_tokens: int | None = None  # reported usage; by default a quarter of the request's bytes
    cached_tokens: int = 0  # how many of those were read from the cache
    thinking: str = ""  # comes first, signed with SIGNATURE where the format has signatures
    events: Sequence[Json | str | bytes] | None = None  # sent instead of the reply; bytes go out without framing
    stall: Literal["silent", "keep-alive"] | None = None  # after the last event, keep the connection open
    whole: bool = False  # answer in one piece, although a stream was asked for


@dataclass
class Request:
    """One POST. All times are `time.monotonic()`."""

    path: str
    headers: Message  # case-insensitive; a missing header reads as None
    raw: bytes = field(repr=False)
    at: float
    client_port: int
    last_delta_at: float | None = None
    finished_at: float | None = None  # the whole reply was written
    hung_up_at: float | None = None  # the client closed before the reply ended

    @cached_property
    def body(self) -> Any:
        return json.loads(self.raw)
