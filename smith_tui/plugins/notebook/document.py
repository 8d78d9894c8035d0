"""A notebook's cells, and changes to one cell that leave every other byte of the file alone."""

import codecs
import hashlib
import json
import re
from dataclasses import dataclass
from typing import Any, Literal

from smith_tui.api import ToolError, counted
from smith_tui.plugins.notebook.spans import Layout, members, skip_space

Kind = Literal["code", "markdown", "raw"]
_BOMS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_CELL_DEPTH = 2


@dataclass(frozen=True)
class Cell:
    id: str
    """Its own or, in a format too old for ids, `cell-N` by its position from 0."""
    kind: str
    source: str
    fields: dict[str, Any]

    @property
    def has_own_id(self) -> bool:
        return self.fields.get("id") == self.id


class Notebook:
    """Raises `ToolError` for anything that is not a notebook of format 4. Its methods give the file's new bytes."""

    def __init__(self, data: bytes, name: str) -> None:
        self._name = name
        self._bom = next((bom for bom in _BOMS if data.startswith(bom)), b"")
        self._encoding = _BOMS.get(self._bom, "utf-8")
        try:
            self._text = text = data[len(self._bom) :].decode(self._encoding)
            whole = json.loads(text)
            self.cells = self._cells_of(whole)
            top = members(text, skip_space(text, 0))
            self._array = {member.key: member for member in top}["cells"]
            self._spans = members(text, self._array.start)
        except UnicodeDecodeError as error:
            raise self._invalid(f"byte {error.start} is not valid {self._encoding.upper()}") from None
        except json.JSONDecodeError as error:
            conflict = " It has the markers of a merge conflict." * bool(re.search(r"^<{7} ", text, re.MULTILINE))
            raise self._invalid(f"its JSON breaks at line {error.lineno} ({error.msg})", conflict) from None
        except (RecursionError, ValueError):
            raise self._invalid("its JSON is nested too deeply or holds too long a number") from None
        self._layout = Layout.of(text, top)
        minor = whole.get("nbformat_minor")
        self.has_ids = isinstance(minor, int) and minor >= 5
        self.metadata = whole.get("metadata")
        self.language = _dig(whole, "language_info", "name") or _dig(whole, "kernelspec", "language")

    def position(self, wanted: str) -> int:
        found = [index for index, cell in enumerate(self.cells) if cell.id == wanted]
        if len(found) > 1:
            names = ", ".join(f"cell-{index}" for index in found[:10])
            raise ToolError(f'Several cells of {self._name} have the id "{wanted}". Name one by position: {names}.')
        if found:
            return found[0]
        if (numbered := re.fullmatch(r"cell-(\d{1,9})", wanted)) and int(numbered[1]) < len(self.cells):
            return int(numbered[1])
        ids = ", ".join(cell.id for cell in self.cells[:50]) + ", …" * (len(self.cells) > 50)
        has = counted(len(self.cells), "cell") + f": {ids}" * bool(ids)
        raise ToolError(f'{self._name} has no cell "{wanted[:80]}". It has {has}.')

    def replace(self, index: int, source: str, kind: str) -> bytes:
        """Outputs go, since they would pass for the new source's. Metadata and the id stay."""
        cell, span, layout = self.cells[index], self._spans[index], self._layout
        values = _content(source if isinstance(cell.fields.get("source"), str) else _lines(source), kind)
        gone = ("attachments",) if kind == "code" else ("execution_count", "outputs")
        own = members(self._text, span.start)
        written = {each.key: self._text[each.begin : each.end] for each in own if each.key not in gone}
        for key, value in values.items():
            if key not in cell.fields or cell.fields[key] != value:
                written[key] = json.dumps(key) + layout.colon + layout.write(value, _CELL_DEPTH + 1)
        keys = [each.key for each in own]
        items = [written[key] for key in (sorted(written) if keys == sorted(keys) else written)]
        return self._spliced(span.start, span.end, layout.enclose("{}", items, _CELL_DEPTH))

    def insert(self, index: int, source: str, kind: str) -> tuple[bytes, str]:
        """Also gives the new cell's id."""
        fields: dict[str, Any] = _content(_lines(source), kind) | {"metadata": {}}
        if self.has_ids:
            fields["id"] = self._fresh_id(source)
        layout = self._layout
        cell, comma = layout.write(dict(sorted(fields.items())), _CELL_DEPTH), layout.comma(_CELL_DEPTH)
        if not self._spans:
            data = self._spliced(self._array.start, self._array.end, layout.enclose("[]", [cell], _CELL_DEPTH - 1))
        elif index:
            data = self._spliced(self._spans[index - 1].end, self._spans[index - 1].end, comma + cell)
        else:
            data = self._spliced(self._spans[0].start, self._spans[0].start, cell + comma)
        return data, fields.get("id", f"cell-{index}")

    def delete(self, index: int) -> bytes:
        if len(self._spans) == 1:
            return self._spliced(self._array.start, self._array.end, "[]")
        if index:
            return self._spliced(self._spans[index - 1].end, self._spans[index].end, "")
        return self._spliced(self._spans[0].start, self._spans[1].start, "")

    def _cells_of(self, whole: Any) -> list[Cell]:
        version = whole.get("nbformat") if isinstance(whole, dict) else None
        if isinstance(version, int) and version != 4:
            advice = " Convert it with `jupyter nbconvert --to notebook --inplace`." * (version < 4)
            raise self._invalid(f"it is in format {version}, and only format 4 is supported", advice)
        if version is None or not isinstance(whole.get("cells"), list):
            raise self._invalid('it lacks "nbformat" or a list of "cells"')
        cells = []
        for index, fields in enumerate(whole["cells"]):
            source = joined(fields.get("source", "")) if isinstance(fields, dict) else None
            if source is None or not isinstance(fields.get("cell_type"), str):
                raise self._invalid(f"cell {index}, counting from 0, lacks a type or a source that is text")
            own = fields.get("id")
            cells.append(
                Cell(own if own and isinstance(own, str) else f"cell-{index}", fields["cell_type"], source, fields)
            )
        return cells

    def _fresh_id(self, source: str) -> str:
        """Not random, so that planning the same edit again proposes the same bytes."""
        taken, name = {cell.id for cell in self.cells}, source
        while (name := hashlib.sha256(name.encode(errors="replace")).hexdigest()[:8]) in taken:
            pass
        return name

    def _spliced(self, start: int, end: int, new: str) -> bytes:
        return self._bom + (self._text[:start] + new + self._text[end:]).encode(self._encoding, "replace")

    def _invalid(self, why: str, advice: str = "") -> ToolError:
        return ToolError(f"{self._name} cannot be read as a notebook: {why}.{advice}")


def empty() -> bytes:
    return json.dumps({"cells": [], "metadata": {}, "nbformat": 4, "nbformat_minor": 5}, indent=1).encode() + b"\n"


def joined(value: Any) -> str | None:
    """The format stores text as a string or as a list of lines."""
    if isinstance(value, list) and all(isinstance(line, str) for line in value):
        return "".join(value)
    return value if isinstance(value, str) else None


def _lines(source: str) -> list[str]:
    """As nbformat splits them, so that the next save in Jupyter changes nothing."""
    return source.splitlines(keepends=True)


def _content(source: str | list[str], kind: str) -> dict[str, Any]:
    return {"cell_type": kind, "source": source} | ({"execution_count": None, "outputs": []} if kind == "code" else {})


def _dig(whole: dict[str, Any], table: str, key: str) -> str:
    value: Any = whole
    for step in ("metadata", table, key):
        value = value.get(step) if isinstance(value, dict) else None
    return value if isinstance(value, str) else ""
