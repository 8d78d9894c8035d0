"""Editing text in the user's own editor."""

import asyncio
import contextlib
import os
import shlex
import shutil
import tempfile
from pathlib import Path
from typing import Any

from textual.app import App

from smith_tui.model.errors import SmithError
from smith_tui.ui.terminal.driver import driver_of

_FALLBACKS = ("sensible-editor", "nano", "vi")
_MAX_BYTES = 20_000_000


async def edit_text(app: App[Any], text: str, suffix: str) -> str | None:
    """The saved text, with the line ends that `text` has. None if it did not work, and then the user is told why."""
    try:
        command = _command()
        with tempfile.TemporaryDirectory(prefix="smith-", ignore_cleanup_errors=True) as folder:
            file = Path(folder, f"smith{suffix}")
            await asyncio.to_thread(file.write_bytes, text.encode(errors="surrogateescape"))
            driver = driver_of(app)
            with driver.lent() if driver else contextlib.nullcontext():
                status = await _run([*command, str(file)])
            if status != 0:
                raise SmithError(f"{command[0]} ended with status {status}.")
            return await asyncio.to_thread(_read, file, text)
    except SmithError as error:
        cause = str(error)
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}. Check $VISUAL and $EDITOR."
    app.notify(f"The text is unchanged. {cause}", severity="warning", markup=False)
    return None


def _command() -> list[str]:
    line = os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip()
    line = line or next(filter(shutil.which, _FALLBACKS), "")
    if not line:
        raise SmithError("No editor was found. Set $VISUAL or $EDITOR.")
    try:
        program, *arguments = [line] if shutil.which(line) else shlex.split(line)
    except ValueError as error:
        raise SmithError(f"The editor's command cannot be read ({error}). Check $VISUAL and $EDITOR.") from error
    return [os.path.expanduser(program), *arguments]


async def _run(command: list[str]) -> int:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("TEXTUAL_")}
    # Standard output may be a pipe; the app draws on standard error.
    process = await asyncio.create_subprocess_exec(*command, stdout=2, env=environment)
    try:
        return await process.wait()
    except asyncio.CancelledError:
        with contextlib.suppress(ProcessLookupError, TimeoutError):
            process.terminate()
            await asyncio.wait_for(process.wait(), 1)  # it has modes of its own to restore
        raise


def _read(file: Path, original: str) -> str:
    from smith_tui.workspace.text import decode  # not needed for the first paint

    if file.stat().st_size > _MAX_BYTES:
        raise SmithError(f"The saved file is over the limit of {_MAX_BYTES:,} bytes.")
    data = file.read_bytes()
    if data == original.encode(errors="surrogateescape"):
        return original
    # Bytes that were invalid before must come back as they were, not be taken for another encoding.
    was_valid = original.encode(errors="ignore").decode() == original
    text = decode(data).text if was_valid else data.decode("utf-8-sig", "surrogateescape")
    if "\r\n" not in original:
        return text.replace("\r\n", "\n")
    if original.count("\r\n") == original.count("\n"):
        return text.replace("\r\n", "\n").replace("\n", "\r\n")
    return text
