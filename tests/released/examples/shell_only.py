"""A dialect of one freeform tool. Use `--dialect shell`."""

from smith_tui.api import Command, FileView, Smith, tool


@tool("sh", "Run a shell script.", subject=str)
async def sh(script: str, files: FileView) -> Command:
    return Command(script, files.folder)


def setup(smith: Smith) -> None:
    smith.add_dialect("shell", [sh])
