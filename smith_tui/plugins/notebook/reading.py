"""A notebook's cells for the model, a page at a time."""

import asyncio
import base64
from collections.abc import Sequence

from pydantic import Field

from smith_tui.api import Answer, Arguments, FileView, Image, ToolError, counted, load_image, tool
from smith_tui.plugins.notebook.document import Cell, Notebook, joined
from smith_tui.plugins.notebook.showing import cut, for_model, outputs_of

_PAGE, _OUTPUTS, _FIRST_OUTPUTS = 50_000, 2_000, 20_000
"""Characters: in all, of a cell's outputs, and of the outputs of the cell that was asked for."""
_MOST_IMAGES = 4
_DESCRIPTION = "Read a Jupyter notebook as cells, with their ids, outputs and plots."


class CellArguments(Arguments):
    cell_id: str = Field("", description="Start at this cell, and give more of its outputs")


class ReadArguments(CellArguments):
    path: str


class ClaudeReadArguments(CellArguments):
    notebook_path: str


@tool("notebook_read", _DESCRIPTION, subject=lambda arguments: arguments.path)
async def notebook_read(arguments: ReadArguments, files: FileView) -> Answer:
    return await read_cells(files, arguments.path, arguments.cell_id)


@tool("NotebookRead", _DESCRIPTION, subject=lambda arguments: arguments.notebook_path)
async def claude_notebook_read(arguments: ClaudeReadArguments, files: FileView) -> Answer:
    return await read_cells(files, arguments.notebook_path, arguments.cell_id)


async def read_cells(files: FileView, path: str, cell_id: str = "") -> Answer:
    await files.read(path, limit=1)  # From now on, a change on disk makes the file stale.
    file = await files.open(path)
    assert file.state
    return await asyncio.to_thread(_page, file.state.data, file.name, cell_id)


def _page(data: bytes, name: str, cell_id: str) -> Answer:
    notebook = Notebook(data, name)
    cells = notebook.cells
    first = last = notebook.position(cell_id) if cell_id else 0
    size = counted(len(cells), "cell")
    blocks, room = [f"{name}: {size}" + f", {notebook.language[:40]}" * bool(notebook.language)], _PAGE
    for cell in cells[first:]:
        block = cut(for_model(cell, _FIRST_OUTPUTS if cell_id and last == first else _OUTPUTS), _PAGE)
        if len(block) > room and last > first:
            blocks.append(f'[{counted(len(cells) - last, "more cell")}. Use cell_id="cell-{last}" to continue.]')
            break
        blocks.append(block)
        room, last = room - len(block), last + 1
    images, notices = _images(cells[first:last])
    summary = size if last - first == len(cells) else f"{last - first:,} of {size}"
    return Answer("\n\n".join([*blocks, *notices]), summary, images)


def _images(cells: Sequence[Cell]) -> tuple[tuple[Image, ...], list[str]]:
    found = [
        (cell.id, encoded)
        for cell in cells
        for output in outputs_of(cell)
        if isinstance(data := output.get("data"), dict)
        and (encoded := joined(data.get("image/png") or data.get("image/jpeg")))
    ]
    images, notices = [], []
    for owner, encoded in found[:_MOST_IMAGES]:
        try:
            images.append(load_image(base64.b64decode(encoded))[0])
            notices.append(f"[Image {len(images)} is an output of cell {owner}.]")
        except (ToolError, ValueError):
            notices.append(f"[An image of cell {owner} is damaged or too large.]")
    if more := found[_MOST_IMAGES:]:
        notices.append(f"[{counted(len(more), 'more image')}, from cell {more[0][0]} on.]")
    return tuple(images), notices
