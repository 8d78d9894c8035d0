"""Why an attempt failed, told from what the server said."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from smith_tui.model.messages import Json
from smith_tui.providers.fields import count, parse, record, text
from smith_tui.providers.retries import asked_wait

Cause = Literal[
    "transient",
    "stalled",
    "not running",
    "overflow",
    "key",
    "billing",
    "not found",
    "images",
    "reasoning",
    "other",
]

_RATE_LIMIT = re.compile(r"rate.limit|too many requests|tokens per min")
_OVERFLOW = re.compile(
    r"prompt (is )?too long|request_too_large|exceeds the context window|context_length_exceeded"
    r"|maximum (context|model|prompt) length|input token count.{0,80}exceeds the maximum"
    r"|reduce the length of the messages|exceeds the available context size|exceed_context_size"
    r"|greater than the context length|context size has been exceeded|exceed context limit"
)
_BILLING = re.compile(r"insufficient_quota|billing_|credit balance|insufficient (balance|credits)")
_BAD_KEY = re.compile(r"api_key_invalid|api key not valid|invalid_api_key|authentication_error")
_NO_IMAGES = re.compile(
    r"(not support|n't support|unsupported|no endpoints found that support).{0,20}(image (input|content)|images|vision)"
    r"|(image.input|images|image_url|vision).{0,30}(not|only) supported|not a multimodal|unknown variant .image_url"
)
_STALE_REASONING = re.compile(
    r"invalid .?signature.? in .?thinking|thinking.{0,80}(cannot be modified|different conversation)"
    r"|invalid_encrypted_content|(corrupted|invalid) thought.signature|required (following|'reasoning') item"
)
_LASTING = re.compile(
    r"invalid_(request|prompt|argument)|permission|not_found|policy|content_filter|unexpected endpoint"
)


@dataclass(eq=False)
class Failure(Exception):
    """One attempt's failure. The client retries it, or words it for the user."""

    what: str
    """Follows the provider's name: "closed the connection"."""
    cause: Cause = "transient"
    detail: str = ""
    """In another's words, which may hold the key."""
    advice: str = ""
    wait: float | None = None
    """Seconds that the server asked for."""


def cut_short() -> Failure:
    return Failure("closed the connection before the reply was complete")


def refusal(status: int, headers: Mapping[str, str], body: str) -> Failure:
    """The failure behind an HTTP status other than 200."""
    if 300 <= status < 400:
        return Failure(f"answered {status}", "other", headers.get("location", ""), "Use that address as the base URL.")
    data = parse(body)
    cause = _cause(status, body[:8000].lower())
    if cause in ("transient", "other") and (verdict := headers.get("x-should-retry")) in ("true", "false"):
        cause = "transient" if verdict == "true" else "other"
    detail = plain_text(body) if data is None else _message(data) or body
    return Failure(f"answered {status}", cause, detail, wait=asked_wait(headers, body))


def reported(event: Json) -> Failure:
    """The failure behind an error that came inside a stream, where there is no status to go by."""
    error = record(event, "error") or event
    said = str(error)[:8000].lower()
    status = count(error, "code") or count(error, "status") or (400 if _LASTING.search(said) else 500)
    cause = _cause(status if 400 <= status < 600 else 500, said)
    return Failure("reported an error", cause, _message(event) or str(error))


def plain_text(page: str) -> str:
    """The gist of an answer that may be a web page."""
    title = re.search(r"<title>([^<]+)", page, re.IGNORECASE)
    return title[1] if title else re.sub(r"<[^<>]*>", " ", page[:8000])


def _cause(status: int, said: str) -> Cause:
    if status == 401 or _BAD_KEY.search(said):
        return "key"
    if status == 402 or _BILLING.search(said):
        return "billing"
    if (status == 413 or _OVERFLOW.search(said)) and status != 429 and not _RATE_LIMIT.search(said):
        return "overflow"
    if _NO_IMAGES.search(said):
        return "images"
    if _STALE_REASONING.search(said):
        return "reasoning"
    if status in (408, 409, 429) or status >= 500 or "tool_use_failed" in said:
        return "transient"
    return "not found" if status in (404, 405) else "key" if status == 403 else "other"


def _message(data: Any) -> str:
    if isinstance(data, list) and data:
        data = data[0]
    if not isinstance(data, dict):
        return ""
    error = record(data, "error") or data
    message = text(error, "message") or text(error, "error") or text(error, "detail")
    upstream = text(record(error, "metadata"), "raw")
    return f"{message}: {upstream}" if upstream else message
