"""Cells as text: for the model, with their outputs, and for the review."""

import hashlib
import json
import re
from typing import Any

from smith_tui.api import counted
from smith_tui.plugins.notebook.document import Cell, Notebook, joined

_ESCAPE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


def for_review(data: bytes) -> str:
    """Each cell's source. All else in the file is summed up by a checksum, so that no change to it goes unseen."""
    notebook = Notebook(data, "The file")
    rows = []
    for cell in notebook.cells:
        # An id by position would show every cell after an insertion as changed.
        rows += [f"# %% [{cell.kind}] {cell.id if cell.has_own_id else ''}".rstrip(), cell.source.removesuffix("\n")]
        for key in ("outputs", "attachments", "metadata"):
            if value := cell.fields.get(key):
                size = counted(len(value), key[:-1]) if key != "metadata" and isinstance(value, list | dict) else key
                rows.append(f"# ⋯ {size} ({_checksum(value)})")
        rows.append("")
    if notebook.metadata:
        rows.append(f"# ⋯ notebook metadata ({_checksum(notebook.metadata)})")
    return "\n".join(rows).encode(errors="replace").decode() + "\n"


def for_model(cell: Cell, output_room: int) -> str:
    """`output_room` is in characters, for all of the cell's outputs."""
    count = cell.fields.get("execution_count")
    ran = f' execution_count="{count}"' if isinstance(count, int) else ""
    text = f'<cell id="{cell.id}" type="{cell.kind}"{ran}>\n{cell.source}\n</cell>'
    if shown := "\n".join(map(_output, outputs_of(cell))):
        text += f"\n<outputs>\n{cut(shown, output_room)}\n</outputs>"
    return text


def outputs_of(cell: Cell) -> list[dict[str, Any]]:
    outputs = cell.fields.get("outputs")
    return [output for output in outputs if isinstance(output, dict)] if isinstance(outputs, list) else []


def cut(text: str, room: int) -> str:
    if len(text) <= room:
        return text
    return f"{text[: room // 2]}\n[{len(text) - room:,} characters left out]\n{text[-(room // 2) :]}"


def _output(output: dict[str, Any]) -> str:
    data, trace = output.get("data"), output.get("traceback")
    if output.get("output_type") == "error":
        lines = [line for line in trace if isinstance(line, str)] if isinstance(trace, list) else []
        text = "\n".join(lines) or f"{output.get('ename')}: {output.get('evalue')}"
    elif isinstance(data, dict):
        kind = next((kind for kind in ("text/markdown", "text/plain") if kind in data), "")
        others = ", ".join(other for other in data if other != kind and not (kind and other == "text/plain"))
        text = "\n".join(filter(None, [joined(data.get(kind)), f"[{others}]" * bool(others)]))
    else:
        text = joined(output.get("text")) or ""
    # A progress bar redraws its line after a carriage return.
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in _ESCAPE.sub("", text).rstrip().split("\n"))


def _checksum(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:8]
