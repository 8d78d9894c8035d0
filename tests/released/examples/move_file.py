"""A tool that changes files. The review, the rules and undo come with the `ChangeSet`."""

from smith_tui.api import Arguments, ChangeSet, FileView, Smith, ToolError, tool


class MoveArguments(Arguments):
    source: str
    target: str


@tool("move_file", "Move or rename one file.")
async def move_file(arguments: MoveArguments, files: FileView) -> ChangeSet:
    source, target = await files.open(arguments.source), await files.open(arguments.target, missing_ok=True)
    if target.state:
        raise ToolError(f"{target.name} exists.")
    return ChangeSet.of(*source.move(target), report=f"Moved to {target.name}.")


def setup(smith: Smith) -> None:
    smith.add_tool(move_file)
