"""`Read`: numbered lines, pictures, notebooks and PDFs."""

import asyncio
import contextlib
from pathlib import Path

from pydantic import Field

from smith_tui.api import Answer, Arguments, FileView, ToolError, counted, tool, with_notices
from smith_tui.plugins.claude.pdf import read_pdf

MAX_WHOLE = 256 * 1024


class ReadArguments(Arguments):
    file_path: str = Field(description="Absolute")
    offset: int | None = Field(None, description="First line, from 1")
    limit: int | None = Field(None, description="Most lines")
    pages: str = Field("", description='Of a PDF: "3" or "1-5", at most 20')
    allow_large: bool = Field(False, description="Start on a file of over 256 KB without offset or limit")


@tool(
    "Read",
    "Read a text file, an image, a Jupyter notebook or the text of a PDF. Each line comes as its number, a tab, "
    "then its text. Text is cut at 2000 lines or 50 KB; continue with offset.",
)
async def read(arguments: ReadArguments, files: FileView) -> Answer:
    path = files.resolve(arguments.file_path)
    is_whole = arguments.offset is None and arguments.limit is None
    if path.suffix.lower() == ".pdf":
        return await asyncio.to_thread(read_pdf, await files.open(arguments.file_path), arguments.pages)
    page = await files.read(arguments.file_path, arguments.offset or 1, arguments.limit)
    if page.image:
        return Answer(with_notices(page.text, page.notices), "image", images=(page.image,))
    if is_whole and path.suffix == ".ipynb":
        from smith_tui.plugins.notebook.reading import read_cells  # that plugin may be off

        with contextlib.suppress(ToolError):  # of a damaged notebook, the text is what a repair needs
            return await read_cells(files, arguments.file_path)
    if (
        is_whole
        and not arguments.allow_large
        and (size := await asyncio.to_thread(_size, files.on_disk(path))) > MAX_WHOLE
    ):
        raise ToolError(
            f"{arguments.file_path} has {size >> 10:,} KB, and a whole file may have {MAX_WHOLE >> 10} KB. "
            "Read a part with offset and limit, or search it with Grep."
        )
    lines = page.text.removesuffix("\n").split("\n") if page.text else []
    text = "\n".join(f"{number}\t{line}" for number, line in enumerate(lines, page.first))
    span = f"lines {page.first}-{page.first + page.lines - 1}"
    return Answer(
        with_notices(text or "(empty file)", page.notices), span if page.first > 1 else counted(page.lines, "line")
    )


def _size(path: Path) -> int:
    with contextlib.suppress(OSError):
        return path.stat().st_size
    return 0
