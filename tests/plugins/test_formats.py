"""What the bundled plugins keep in a conversation."""

import shutil
import sys
from pathlib import Path

from rig.assistant import played
from rig.smith import call, tool_names
from smith_tui.settings.paths import Paths

TESTS = Path(__file__).parents[1]


async def test_entries_of_format_1_are_taken_up(smith, project):
    server = f'command = "{sys.executable}"\nargs = ["{TESTS}/plugins/mcp_server.py", "40"]\nstartup_timeout = 60'
    smith.configure(f'plugins = ["todo", "plan"]\ndialect = "claude"\n[mcp.s]\n{server}\n')
    (folder := Paths.of(project).conversations).mkdir(parents=True)
    shutil.copy(TESTS / "formats/plugin-entries-1.jsonl", folder)
    bench = await played(project, call("TaskGet", taskId="2"), resume="plugin-entries", answers=[])
    assert bench.results == ['#2 [in_progress] Fix (main)\nAll of it\n{"size": 1}']
    assert bench.panels["todo"] == "To do · 1 of 2 done\n✓ Read\n▸ Fixing"
    assert bench.status["plan"] == "planning"
    assert "mcp__s__tool7" in tool_names(bench.requests[0])
