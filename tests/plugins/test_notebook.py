"""Notebooks, checked with Jupyter's own nbformat."""

import json

import nbformat
import pytest
from nbformat import v4

from rig.assistant import played
from rig.smith import call


def notebook():
    printed = v4.new_output("stream", text="forty-two\n")
    cells = [v4.new_markdown_cell("# Café", id="a"), v4.new_code_cell("x = 1\nprint(x)", id="b", outputs=[printed])]
    return v4.new_notebook(cells=[*cells, v4.new_code_cell("last()", id="c")])


def change(**arguments):
    return call("notebook_edit", path="n.ipynb", **arguments)


async def test_cells_are_read_and_changed_as_jupyter_would_write_them(smith, project):
    nbformat.write(notebook(), project / "n.ipynb")
    bench = await played(
        project,
        call("notebook_read", path="n.ipynb"),
        change(cell_id="b", new_source="y = 2\ny"),
        change(cell_id="a", new_source="new", cell_type="markdown", edit_mode="insert"),
        change(cell_id="c", edit_mode="delete"),
        plugins=["notebook"],
    )
    assert all(text in bench.results[0] for text in ("x = 1\nprint(x)", "forty-two"))
    result = nbformat.read(project / "n.ipynb", 4)
    nbformat.validate(result)
    assert [cell.source for cell in result.cells] == ["# Café", "new", "y = 2\ny"]
    assert result.cells[2].outputs == []
    assert smith.read("n.ipynb").decode() == nbformat.writes(result) + "\n"


@pytest.mark.parametrize(
    "saved",
    [json.dumps(notebook()), "\ufeff" + json.dumps(notebook(), indent=4).replace("\n", "\r\n")],
    ids=["one line", "BOM and CRLF"],
)
async def test_untouched_cells_keep_their_bytes(smith, project, saved):
    smith.write({"n.ipynb": saved})
    edit = call("NotebookEdit", notebook_path="n.ipynb", cell_id="c", new_source="other()")
    await played(project, edit, plugins=["notebook"], dialect="claude")
    assert smith.read("n.ipynb").decode() == saved.replace("last()", "other()")


async def test_a_wrong_id_or_a_damaged_notebook_changes_nothing(smith, project):
    smith.write({"n.ipynb": json.dumps(notebook()), "cut.ipynb": '{"cells": [{'})
    before = smith.tree()
    cut = call("notebook_edit", path="cut.ipynb", cell_id="a", new_source="")
    bench = await played(project, change(cell_id="zz", new_source=""), cut, plugins=["notebook"])
    assert ("zz" in bench.results[0], "cut.ipynb" in bench.results[1]) == (True, True)
    assert smith.tree() == before


def test_the_review_shows_source_and_not_json(smith):
    nbformat.write(notebook(), smith.project / "n.ipynb")
    with smith.screen(change(cell_id="b", new_source="x = 2\nprint(x)"), flags=["--plugin", "notebook"]) as screen:
        screen.review("x = 2")
        assert '"source"' not in screen.text
        assert "\\n" not in screen.text
        screen.answer("y")
        screen.see("FINIS")
    assert nbformat.read(smith.project / "n.ipynb", 4).cells[1].source == "x = 2\nprint(x)"
