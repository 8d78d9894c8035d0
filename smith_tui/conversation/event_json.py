"""Events as lines of JSON, for the conversation log and `--json`."""

import dataclasses
import json
import re
from functools import cache
from typing import Any, get_args

from pydantic import TypeAdapter

from smith_tui.model.events import Saved

_SAVED = {kind.__dataclass_fields__["type"].default: kind for kind in get_args(Saved)}
# JSON allows these raw, but line splitters and terminals act on them, and UTF-8 cannot hold half a pair.
_AWKWARD = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def to_line(value: object) -> bytes:
    text = json.dumps(value, default=_fields, ensure_ascii=False, separators=(",", ":"))
    if not text.isascii():
        text = _AWKWARD.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
    return text.encode() + b"\n"


def saved_event(data: Any) -> Saved:
    """Raises ValueError unless `data` is a whole event."""
    if not isinstance(data, dict) or not isinstance(data.get("type"), str) or data["type"] not in _SAVED:
        raise ValueError("not a saved event")
    return _adapter(data["type"]).validate_python(data)


@cache
def _adapter(name: str) -> TypeAdapter[Saved]:
    return TypeAdapter(_SAVED[name])


def _fields(value: Any) -> dict[str, Any]:
    fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return {"type": fields["type"]} | fields if "type" in fields else fields
