"""`view_image`."""

from smith_tui.api import Answer, Arguments, FileView, ToolError, tool, with_notices


class ViewArguments(Arguments):
    path: str


@tool("view_image", "Look at a local image: PNG, JPEG, GIF, WebP or BMP.")
async def view_image(arguments: ViewArguments, files: FileView) -> Answer:
    page = await files.read(arguments.path, limit=1)
    if not page.image:
        raise ToolError(f"{arguments.path} is not an image.")
    return Answer(with_notices(page.text, page.notices), "image", images=(page.image,))
