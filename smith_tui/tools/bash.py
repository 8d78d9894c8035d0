"""Run a shell command."""

from pydantic import Field

from smith_tui.api import Arguments, Command, FileView, ToolError, tool


class BashArguments(Arguments):
    command: str
    timeout: float = Field(600, description="Seconds", allow_inf_nan=False)


@tool(
    "bash",
    "Run a command in a fresh bash in the working folder, with no terminal or input. Returns stdout and stderr; "
    "long output keeps its head and tail and is saved to a file. Start a server with `cmd >log 2>&1 &`.",
)
async def bash(arguments: BashArguments, files: FileView) -> Command:
    if arguments.timeout <= 0:
        raise ToolError("The timeout must be a positive number of seconds, so nothing was run.")
    return Command(arguments.command, files.folder, arguments.timeout)
