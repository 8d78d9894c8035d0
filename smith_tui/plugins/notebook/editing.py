"""Replacing, inserting and deleting one cell."""

import asyncio
from dataclasses import replace
from typing import Literal

from pydantic import Field

from smith_tui.api import Arguments, ChangeSet, File, FileChange, FileView, ToolError, counted, tool
from smith_tui.plugins.notebook.document import Kind, Notebook, empty
from smith_tui.plugins.notebook.showing import outputs_of

_DESCRIPTION = (
    "Replace the whole source of one cell of a Jupyter notebook, which clears its outputs; or insert or delete a cell. "
    "Inserting into a missing notebook creates it. Nothing is run."
)


class CellEdit(Arguments):
    new_source: str | None = Field(None, description="Not needed to delete")
    cell_id: str = Field("", description="A new cell goes after this one or, without it, first")
    cell_type: Kind | None = Field(None, description="Needed to insert")
    edit_mode: Literal["replace", "insert", "delete"] = "replace"


class EditArguments(CellEdit):
    path: str


class ClaudeEditArguments(CellEdit):
    notebook_path: str


@tool("notebook_edit", _DESCRIPTION, subject=lambda arguments: arguments.path)
async def notebook_edit(arguments: EditArguments, files: FileView) -> ChangeSet:
    return await _plan(files, arguments.path, arguments)


@tool("NotebookEdit", _DESCRIPTION, subject=lambda arguments: arguments.notebook_path)
async def claude_notebook_edit(arguments: ClaudeEditArguments, files: FileView) -> ChangeSet:
    return await _plan(files, arguments.notebook_path, arguments)


async def _plan(files: FileView, path: str, edit: CellEdit) -> ChangeSet:
    inserts = edit.edit_mode == "insert"
    if not path.endswith(".ipynb"):
        raise ToolError(f"{path} is not a notebook: its name does not end in .ipynb.")
    needed = {
        "new_source": edit.new_source is None and edit.edit_mode != "delete",
        "cell_type": inserts and edit.cell_type is None,
        "cell_id": not (inserts or edit.cell_id),
    }
    if lacking := [name for name, lacks in needed.items() if lacks]:
        raise ToolError(f"To {edit.edit_mode} a cell, give {' and '.join(lacking)}.")
    return await asyncio.to_thread(_change, await files.open(path, missing_ok=inserts), edit)


def _change(file: File, edit: CellEdit) -> ChangeSet:
    notebook = Notebook(file.state.data if file.state and file.state.data else empty(), file.name)
    index = notebook.position(edit.cell_id) if edit.cell_id else -1
    by_position = index >= 0 and not (notebook.cells[index].has_own_id and notebook.cells[index].id == edit.cell_id)
    if file.stale and (by_position or edit.edit_mode != "insert"):
        raise ToolError(f"{file.name} has changed since you last saw it, so nothing was written. Read it again first.")
    source, note = edit.new_source or "", ""
    shifts = " The cells after it have new positions." * (by_position or not notebook.has_ids)
    if edit.edit_mode == "insert":
        assert edit.cell_type
        data, new_id = notebook.insert(index + 1, source, edit.cell_type)
        report = f"Inserted cell {new_id} in {file.name}.{shifts}"
    elif edit.edit_mode == "delete":
        data, report = notebook.delete(index), f"Deleted cell {edit.cell_id} of {file.name}.{shifts}"
    else:
        cell = notebook.cells[index]
        kind = edit.cell_type or cell.kind
        if (source, kind) == (cell.source, cell.kind):
            return ChangeSet.of(report=f"Cell {edit.cell_id} of {file.name} already has this source.")
        data = notebook.replace(index, source, kind)
        if outputs := outputs_of(cell):
            note = f"This clears {counted(len(outputs), 'output')} of cell {edit.cell_id}."
        elif kind == "code" and cell.fields.get("attachments"):
            note = f"This removes the attachments of cell {edit.cell_id}, which a code cell cannot have."
        report = f"Replaced cell {edit.cell_id} of {file.name}. {note}".strip()
    state = file.state or file.edited("").after  # for the mode of a new file
    assert state
    return ChangeSet.of(FileChange(file.path, file.state, replace(state, data=data), note=note), report=report)
