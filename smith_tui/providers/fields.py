"""JSON from a server, in which any field may be missing, null or of the wrong type."""

import json
import math
from typing import Any

from smith_tui.model.messages import Json


def text(data: Json, name: str) -> str:
    value = data.get(name)
    return value if isinstance(value, str) else ""


def count(data: Json, name: str) -> int:
    value = data.get(name)
    return int(value) if isinstance(value, int | float) and 0 < value < 2**53 else 0


def record(data: Json, name: str) -> Json:
    value = data.get(name)
    return value if isinstance(value, dict) else {}


def records(data: Json, name: str) -> list[Json]:
    value = data.get(name)
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def json_text(data: Json, name: str) -> str:
    """A call's arguments, which some servers send as JSON text and others as the value itself."""
    value = data.get(name)
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _finite(number: str) -> float:
    if not math.isfinite(value := float(number)):
        raise ValueError(number)
    return value


# Python would let NaN and 1e999 in and write them out again, and no server accepts those.
_DECODER = json.JSONDecoder(parse_float=_finite, parse_constant=_finite)


def parse(source: str) -> Any:
    """The value, or None where the text is not JSON."""
    try:
        return _DECODER.decode(source)
    except (ValueError, RecursionError):
        return None
