"""Claude Code's tools, in place of the core's."""

from smith_tui.api import Smith
from smith_tui.plugins._table import Table
from smith_tui.plugins.claude.background import Tasks
from smith_tui.plugins.claude.bash import Shell
from smith_tui.plugins.claude.editing import edit, multi_edit, write
from smith_tui.plugins.claude.grep import grep
from smith_tui.plugins.claude.names import glob, ls
from smith_tui.plugins.claude.overflow import Overflow
from smith_tui.plugins.claude.read import read


def setup(smith: Smith) -> None:
    Table.read(smith.settings, "[plugin.claude]")
    overflow = Overflow(smith)
    tasks = Tasks(smith, overflow)
    bash = Shell(smith, tasks, overflow).tool()
    smith.add_dialect("claude", (read, write, edit, bash, glob, grep, *tasks.tools()), aliases=(ls, multi_edit))
