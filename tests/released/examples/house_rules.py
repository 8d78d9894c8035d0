"""Block a call, amend one, ask the user about one, and add to the system prompt. It holds in every dialect."""

from dataclasses import replace

from smith_tui.api import Action, Call, ChangeSet, Command, Smith, ToolError


def setup(smith: Smith) -> None:
    async def guard(call: Call) -> Action | None:
        match call.action:
            case ChangeSet(changes) if any("generated" in change.path.parts for change in changes):
                raise ToolError("Files under generated/ are made by the build. Change their source.")
            case Command(text) if "deploy" in text and not await smith.confirm("Deploy now?"):
                raise ToolError("The user does not want a deployment.")
            case Command() as command:
                return replace(command, wrap=(*command.wrap, "env", "CI=1"))
        return None

    smith.add_prompt("Never edit files under generated/.")
    smith.before_call(guard)
