"""List a folder."""

from smith_tui.api import Answer, Arguments, FileView, counted, tool, with_notices


class LsArguments(Arguments):
    path: str = "."
    limit: int = 500


@tool("ls", "List one folder, dotfiles included. Folders end in /.")
async def ls(arguments: LsArguments, files: FileView) -> Answer:
    found = await files.ls(arguments.path, arguments.limit)
    text = "\n".join(found.items) or "(empty directory)"
    return Answer(with_notices(text, found.notices), counted(len(found.items), "entry", "entries"))
