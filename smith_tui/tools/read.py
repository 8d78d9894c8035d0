"""Read a text file or a picture."""

from pydantic import Field

from smith_tui.api import Answer, Arguments, FileView, counted, tool, with_notices


class ReadArguments(Arguments):
    path: str
    offset: int = Field(1, description="First line, from 1")
    limit: int | None = Field(None, description="Most lines")


@tool("read", "Read a text file or an image. Text is cut at 2000 lines or 50 KB; continue with offset.")
async def read(arguments: ReadArguments, files: FileView) -> Answer:
    page = await files.read(arguments.path, arguments.offset, arguments.limit)
    text = with_notices(page.text or "(empty file)", page.notices)
    if page.image:
        return Answer(text, "image", images=(page.image,))
    span = f"lines {page.first}-{page.first + page.lines - 1}"
    return Answer(text, span if page.first > 1 else counted(page.lines, "line"))
