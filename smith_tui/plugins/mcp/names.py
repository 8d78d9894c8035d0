"""Names that every provider takes. One that had to change ends in a hash, so it is unique and the same in every run."""

import hashlib
import re

_MAX_NAME = 64
_MAX_SERVER = 40
_HASH = 8


def of_server(server: str) -> str:
    """It never holds `__` or ends in `_`, so the tools of two servers cannot share a name."""
    return _fit(server, re.sub(r"[^A-Za-z0-9-]+", "_", server).strip("_"), _MAX_SERVER)


def of_tool(server: str, tool: str) -> str:
    prefix = f"mcp__{of_server(server)}__"
    return prefix + _fit(tool, re.sub(r"[^A-Za-z0-9_-]", "_", tool), _MAX_NAME - len(prefix))


def _fit(given: str, valid: str, room: int) -> str:
    if given == valid and 0 < len(given) <= room:
        return given
    mark = hashlib.sha256(given.encode(errors="surrogatepass")).hexdigest()[:_HASH]
    return f"{valid[: room - _HASH - 1].rstrip('_')}_{mark}".lstrip("_")
