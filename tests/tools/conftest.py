"""The seven tools, called in this process and carried out as the gate does in auto mode."""

import json

import pytest

from rig.reads import Policy
from smith_tui.model.actions import Answer, Command
from smith_tui.model.changes import ChangeSet
from smith_tui.model.errors import ToolError
from smith_tui.model.messages import ToolCall
from smith_tui.tools import core
from smith_tui.workspace import shell
from smith_tui.workspace.commit import commit
from smith_tui.workspace.descendants import Descendants
from smith_tui.workspace.view import FileView


class Tools:
    def __init__(self, project, data):
        self.project, self.data = project, data
        self.policy, self.seen = Policy(), {}

    async def plan(self, name, **arguments):
        tool, files = getattr(core, name), FileView(self.project, self.policy, self.seen)
        action = await tool.plan(tool._parse(ToolCall("1", name, json.dumps(arguments))), files)
        self.seen |= files.saw
        return action

    async def answer(self, name, **arguments):
        action = await self.plan(name, **arguments)
        if isinstance(action, ChangeSet):
            commit(action, self.data)
            return Answer(action.report)
        return (
            await shell.run(action, lambda _: None, self.data, Descendants()) if isinstance(action, Command) else action
        )

    async def __call__(self, name, **arguments):
        return (await self.answer(name, **arguments)).text

    async def refusal(self, name, **arguments):
        with pytest.raises(ToolError) as caught:
            await self.plan(name, **arguments)
        return str(caught.value)


@pytest.fixture
def use(project, home):
    return Tools(project, home / "data")
