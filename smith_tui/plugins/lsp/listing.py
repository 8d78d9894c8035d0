"""A language server's answers as lines for the model, less what lies in denied files."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from smith_tui.api import Answer, counted
from smith_tui.plugins.lsp import documents
from smith_tui.plugins.lsp.rpc import Json

_MAX_PLACES = 200
_KINDS = (
    "symbol file module namespace package class method property field constructor enum interface function variable "
    "constant string number boolean array object key null member struct event operator type-parameter"
)
KNOWN_KINDS = {"valueSet": [*range(1, len(_KINDS.split()))]}
"""Unless it is told, a server keeps to the first 18, and calls a struct a class."""
_START = {"start": {"line": 0, "character": 0}}


@dataclass(frozen=True)
class Place:
    uri: str
    line: int
    """From 0."""
    units: int
    label: str = ""
    """Without one, the line itself is shown."""

    @classmethod
    def at(cls, uri: str, span: Json, label: str = "") -> "Place":
        return cls(str(uri), max(int(span["start"]["line"]), 0), int(span["start"]["character"]), label)


def locations(result: Any) -> list[Place]:
    """Of one `Location`, or a list of them or of `LocationLink`s."""
    return [
        Place.at(each["targetUri"], each["targetSelectionRange"])
        if "targetUri" in each
        else Place.at(each["uri"], each["range"])
        for each in ([result] if isinstance(result, dict) else result or ())
    ]


def symbols(result: Any, uri: str, container: str = "") -> Iterator[Place]:
    """Of `DocumentSymbol`s in the file `uri`, or of symbols that say where they are."""
    kinds = _KINDS.split()
    for each in result or ():
        name = ".".join(filter(None, [each.get("containerName") or container, each["name"]]))
        label = f"{kinds[each['kind'] if 0 < each['kind'] < len(kinds) else 0]} {name}"
        where = each.get("location") or each
        yield Place.at(where.get("uri", uri), each.get("selectionRange") or where.get("range") or _START, label)
        yield from symbols(each.get("children"), uri, name)


def hover_text(contents: Any) -> str:
    if isinstance(contents, list):
        return "\n\n".join(filter(None, map(hover_text, contents)))
    if isinstance(contents, dict):
        return f"```{contents['language']}\n{contents['value']}\n```" if "language" in contents else contents["value"]
    return str(contents or "")


def is_hidden(uri: str, is_denied: Callable[[Path], bool], where: documents.Places) -> bool:
    path = where.path(uri)
    return path is not None and (is_denied(path) or is_denied(where.real(path)))


def listing(
    places: Iterable[Place], encoding: str, folder: Path, is_denied: Callable[[Path], bool], where: documents.Places
) -> Answer:
    """Blocking. The text of a line outside the project is not shown, since reading it would ask."""
    hidden = cache(lambda uri: is_hidden(uri, is_denied, where))
    lines_of = cache(lambda path: (where.text(path) or "").split("\n"))
    every = list(dict.fromkeys(places))
    allowed = [place for place in every if not hidden(place.uri)]
    rows = []
    for place in allowed[:_MAX_PLACES]:
        path = where.path(place.uri)
        line = "".join(lines_of(path)[place.line : place.line + 1]) if path else ""
        column = documents.to_index(line, place.units, encoding) if line else place.units
        name = path.relative_to(folder) if path and path.is_relative_to(folder) else path or place.uri[:500]
        words = place.label or (line.strip() if path and where.real(path).is_relative_to(folder) else "")
        rows.append(f"{name}:{place.line + 1}:{column + 1}: {words[:200]}".removesuffix(": "))
    if len(allowed) > _MAX_PLACES:
        rows.append(f"[And {len(allowed) - _MAX_PLACES:,} more.]")
    if len(allowed) < len(every):
        rows.append("[Results in files that a deny rule covers are left out.]")
    return Answer("\n".join(rows) or "Nothing found.", counted(len(allowed), "result"))
