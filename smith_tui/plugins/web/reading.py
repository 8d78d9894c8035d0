"""A download as what the model can read: Markdown, text or a picture."""

import asyncio
import contextlib
import re
import sys
from pathlib import Path
from subprocess import PIPE

from w3lib.encoding import html_to_unicode

from smith_tui.api import Image, ToolError, counted, load_image
from smith_tui.plugins.web.download import Download

_HTML = ("text/html", "application/xhtml+xml")
_PICTURES = ("image/png", "image/jpeg", "image/gif", "image/webp", "image/bmp")
_LOOKS_LIKE_HTML = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype html|html|head|body)\b", re.IGNORECASE)


async def readable(got: Download, url: str, timeout: float) -> str | Image:
    if got.media_type in _PICTURES:
        return (await asyncio.to_thread(load_image, got.body))[0]
    is_html = got.media_type in _HTML or (not got.media_type and bool(_LOOKS_LIKE_HTML.match(got.body[:1024])))
    _, text = await asyncio.to_thread(html_to_unicode, f"charset={got.charset}", got.body, url=url)
    if got.body.startswith(b"%PDF-") or (not is_html and "\0" in text[:8192]):
        what = f"{counted(len(got.body), 'byte')} of {got.media_type or 'binary data'}"
        raise ToolError(f"{url} is {what}. Only pages, text and pictures can be read.")
    text = text.replace("\r\n", "\n")
    return await _markdown(text, url, timeout) if is_html else text


async def _markdown(html: str, url: str, timeout: float) -> str:
    # -P: neither the project nor this package may stand in for a module that the program imports.
    argv = (sys.executable, "-P", str(Path(__file__).with_name("markdown.py")), url)
    process = await asyncio.create_subprocess_exec(*argv, stdin=PIPE, stdout=PIPE, stderr=PIPE, start_new_session=True)
    try:
        output, errors = await asyncio.wait_for(process.communicate(html.encode(errors="replace")), timeout)
    except TimeoutError:
        raise ToolError(f"Turning the page into Markdown took over {timeout:g} s, so it was given up.") from None
    finally:
        with contextlib.suppress(ProcessLookupError):
            process.kill()
        await process.wait()
    if process.returncode:
        why = errors.decode(errors="replace").strip().rpartition("\n")[2]
        raise ToolError(f"The page could not be turned into Markdown. {why}")
    return output.decode(errors="replace")
