"""Reading and editing the cells of Jupyter notebooks."""

from smith_tui.api import Smith
from smith_tui.plugins._table import Table
from smith_tui.plugins.notebook.editing import claude_notebook_edit, notebook_edit
from smith_tui.plugins.notebook.reading import claude_notebook_read, notebook_read
from smith_tui.plugins.notebook.showing import for_review


def setup(smith: Smith) -> None:
    Table.read(smith.settings, "[plugin.notebook]")
    smith.add_view(".ipynb", for_review)
    for plain, claude in ((notebook_read, claude_notebook_read), (notebook_edit, claude_notebook_edit)):
        smith.add_tool(plain)
        smith.add_tool(claude, dialect="claude", replaces=plain.name)
