"""A Jupyter notebook as `Read` shows it: cells and their outputs, without the JSON."""

import json
import re
from collections.abc import Iterator
from typing import Any

from smith_tui.api import Answer, File, counted, with_notices

_ROOM, _OUTPUT_ROOM = 50_000, 2000
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


def read_notebook(file: File) -> Answer | None:
    """None if it is not a sound notebook, which is then best read as text."""
    try:
        cells = ["\n".join(_shown(cell, index)) for index, cell in enumerate(json.loads(file.text)["cells"])]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None
    text = "\n".join(cells) or "(no cells)"
    notices = ["The notebook is cut here. Read its JSON with offset and limit for the rest."] * (len(text) > _ROOM)
    return Answer(with_notices(text[:_ROOM], notices), counted(len(cells), "cell"))


def _shown(cell: dict[str, Any], index: int) -> Iterator[str]:
    yield f'<cell id="{cell.get("id") or f"cell-{index}"}" type="{cell["cell_type"]}">'
    yield "".join(cell["source"]).removesuffix("\n")
    for output in cell.get("outputs", ()):
        text = _COLOUR.sub("", _printed(output)).removesuffix("\n")
        yield f"<output>\n{text[:_OUTPUT_ROOM]}{'…' * (len(text) > _OUTPUT_ROOM)}\n</output>"
    yield "</cell>"


def _printed(output: dict[str, Any]) -> str:
    if output.get("output_type") == "error":
        return "\n".join([f"{output.get('ename')}: {output.get('evalue')}", *output.get("traceback", ())])
    data = output.get("data", {})
    pictures = [f"({kind} not shown)" for kind in data if kind.startswith("image/")]
    return "\n".join(filter(None, ["".join(output.get("text") or data.get("text/plain", "")), *pictures]))
