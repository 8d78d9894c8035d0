"""A checklist that the model keeps, shown above the composer."""

from smith_tui.api import Smith
from smith_tui.plugins._table import Table
from smith_tui.plugins.todo.checklist import Checklist
from smith_tui.plugins.todo.tasks import task_tools
from smith_tui.plugins.todo.whole import whole_list_tools


def setup(smith: Smith) -> None:
    Table.read(smith.settings, "[plugin.todo]")
    checklist = Checklist(smith)
    plain, claude, codex = whole_list_tools(checklist, smith)
    smith.add_tool(plain)
    smith.add_tool(claude, dialect="claude", replaces=plain.name)
    smith.add_tool(codex, dialect="codex", replaces=plain.name)
    for tool in task_tools(checklist):
        smith.add_tool(tool, dialect="claude")
    smith.add_command("todo", "Show the checklist, or clear it", checklist.command)
    smith.on_event(checklist.hear)
    smith.on_start(checklist.show)
