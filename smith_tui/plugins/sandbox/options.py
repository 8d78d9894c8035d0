"""The table `[plugin.sandbox]`."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from smith_tui.api import SmithError
from smith_tui.plugins._table import check_keys

_MECHANISMS = ("bubblewrap", "landlock", "sandbox-exec")
_KEYS = ("enabled", "mechanism", "network", "rehearse", "writable")


@dataclass(frozen=True)
class Options:
    network: bool = False
    rehearse: bool = False
    writable: tuple[Path, ...] = ()
    mechanism: str = ""


def read_options(table: Mapping[str, Any], project: Path) -> Options:
    check_keys(table, _KEYS, "[plugin.sandbox]")
    for key, value in table.items():
        if key in ("network", "rehearse") and not isinstance(value, bool):
            raise SmithError(f"[plugin.sandbox]: {key} must be true or false.")
        if key == "mechanism" and value not in _MECHANISMS:
            raise SmithError(f"[plugin.sandbox]: mechanism must be one of {', '.join(_MECHANISMS)}.")
    writable = table.get("writable", ())
    if not isinstance(writable, list | tuple) or not all(isinstance(x, str) and x and "\0" not in x for x in writable):
        raise SmithError('[plugin.sandbox]: writable must be a list of paths, such as ["~/.cache"].')
    return Options(
        table.get("network", False),
        table.get("rehearse", False),
        tuple(project / os.path.expanduser(path) for path in writable),
        table.get("mechanism", ""),
    )
