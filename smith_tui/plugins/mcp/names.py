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


def spellings(server: str, tool: str) -> tuple[str, ...]:
    """How people name a tool and its whole server: as the server does, as Claude Code does, and as Smith does."""

    def both(name: str) -> set[str]:
        return {name, re.sub(r"[^A-Za-z0-9_-]", "_", name)}

    servers = [f"mcp__{name}" for name in {*both(server), of_server(server)}]
    return (*servers, *(f"{prefix}__{name}" for prefix in servers for name in both(tool)))


def _fit(given: str, valid: str, room: int) -> str:
    if given == valid and 0 < len(given) <= room:
        return given
    mark = hashlib.sha256(given.encode(errors="surrogatepass")).hexdigest()[:_HASH]
    return f"{valid[: room - _HASH - 1].rstrip('_')}_{mark}".lstrip("_")
