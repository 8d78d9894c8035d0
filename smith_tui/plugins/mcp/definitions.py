"""What the settings and a project's `.mcp.json` say about each server."""

import json
import os
import re
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from pydantic import Field

from smith_tui.api import SmithError
from smith_tui.plugins._table import Table

_VARIABLE = re.compile(r"\$\{(?:env:)?([A-Za-z_]\w*)(?::-([^}]*))?\}")
_MAX_FILE = 1_000_000
_SHARED_KEYS = ("type", "command", "args", "env", "cwd", "url", "headers")


class Definition(Table):
    type: Literal["stdio", "http", "streamable-http"] | None = None
    command: str = ""
    args: list[str] = Field(default_factory=list)
    env: dict[str, str] = Field(default_factory=dict)
    cwd: str = "."
    url: str = ""
    headers: dict[str, str] = Field(default_factory=dict)
    startup_timeout: float = Field(default=15, gt=0)
    timeout: float = Field(default=600, gt=0)


def define(table: object, where: str) -> Definition:
    """With `${NAME}` and `${NAME:-default}` filled in from the environment."""
    if isinstance(table, dict) and table.get("type") == "sse":
        raise SmithError(f'{where}: the older "sse" transport is not supported. Give its streamable HTTP address.')
    given = Definition.read(table, where)
    if not given.enabled:
        return given
    if bool(given.command.strip()) == bool(given.url):
        raise SmithError(f'{where}: give either "command" or "url".')

    def value(match: re.Match[str]) -> str:
        if match[2] is None and match[1] not in os.environ:
            raise SmithError(f"{where}: the variable {match[1]} is not set.")
        return os.environ.get(match[1]) or match[2] or ""

    def fill(text: str) -> str:
        return _VARIABLE.sub(value, text)

    filled = given.model_copy(
        update={
            "command": fill(given.command),
            "args": [fill(each) for each in given.args],
            "env": {name: fill(each) for name, each in given.env.items()},
            "cwd": os.path.expanduser(fill(given.cwd)),
            "url": fill(given.url),
            "headers": {name: fill(each).strip() for name, each in given.headers.items()},
        }
    )
    if given.url and not _is_web_address(filled.url):
        raise SmithError(f'{where}: "url" must be an http:// or https:// address.')
    for name, text in filled.headers.items():
        if not (text.isascii() and text.isprintable()):  # the HTTP library's own error would quote the secret
            raise SmithError(f'{where}: the header "{name}" holds a character that HTTP does not allow.')
    return filled


def from_project(folder: Path) -> dict[str, tuple[object, str]]:
    """Each server's table, and where it stands. Other programs read the file too, so their keys are passed over."""
    try:
        with (folder / ".mcp.json").open("rb") as file:
            data = file.read(_MAX_FILE + 1)
        if len(data) > _MAX_FILE:
            raise SmithError(f".mcp.json is over {_MAX_FILE:,} bytes, so its servers were not started.")
        document = json.loads(data)
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, RecursionError) as error:
        raise SmithError(f".mcp.json cannot be read, so its servers were not started: {error}") from None
    servers = document.get("mcpServers") if isinstance(document, dict) else None
    if not isinstance(servers, dict):
        raise SmithError('.mcp.json has no object "mcpServers", so it starts no server.')
    return {name: (_ours(table), f'.mcp.json, "{name}"') for name, table in servers.items()}


def _ours(table: object) -> object:
    if not isinstance(table, dict):
        return table
    kept = {key: table[key] for key in _SHARED_KEYS if table.get(key) is not None}
    return kept | {"enabled": not table.get("disabled") and table.get("enabled") is not False}


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
