"""Prompts for later, and commands to watch, for as long as Smith is open."""

from smith_tui.api import Smith
from smith_tui.plugins._table import Table
from smith_tui.plugins.schedule import claude, plain
from smith_tui.plugins.schedule.agenda import Agenda


def setup(smith: Smith) -> None:
    Table.read(smith.settings, "[plugin.schedule]")
    agenda = Agenda(smith)
    ours = plain.tools(agenda, smith)
    for tool in ours:
        smith.add_tool(tool)
    for index, tool in enumerate(claude.tools(agenda, smith)):
        smith.add_tool(tool, dialect="claude", replaces=ours[index].name if index < len(ours) else "")
    smith.add_command("schedule", "List what is scheduled or watched, or cancel it", agenda.command)
    smith.on_event(agenda.hear)
    smith.on_close(agenda.close)
