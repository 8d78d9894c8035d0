"""A command's output beyond 30,000 characters: a preview for the model, and a file with the rest."""

import asyncio
import contextlib
import os
import tempfile

from smith_tui.api import Smith
from smith_tui.plugins._saved_output import whereabouts

MAX_CHARACTERS = 30_000
_HEAD, _TAIL = 8000, 8000
_FILES_KEPT = 50


class Overflow:
    def __init__(self, smith: Smith) -> None:
        self._folder = smith.data_folder / "output"
        smith.allow_reading(self._folder)

    async def fitted(self, text: str) -> str:
        """The preview has the tail as well as the head, since that is where a run says how it went."""
        if len(text) <= MAX_CHARACTERS:
            return text
        where = whereabouts(text) or await asyncio.to_thread(self._save, text)
        head, tail = text[:_HEAD], text[-_TAIL:]
        head, tail = head.rpartition("\n")[0] or head, tail.partition("\n")[2] or tail
        return f"{head}\n\n[The output is over {MAX_CHARACTERS:,} characters; its middle is cut. {where}]\n\n{tail}"

    def _save(self, text: str) -> str:
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with contextlib.suppress(FileNotFoundError):  # another Smith is doing the same
                for old in sorted(self._folder.iterdir(), key=os.path.getmtime)[:-_FILES_KEPT]:
                    old.unlink()
            descriptor, path = tempfile.mkstemp(".log", "bash-", self._folder)
            with open(descriptor, "wb") as file:
                file.write(text.encode(errors="replace"))
        except OSError as error:
            return f"The full output could not be saved: {error.strerror}."
        return f"Full output: {path}"
