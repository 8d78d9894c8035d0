"""Changing the user's `config.toml` at their request, and nothing else in it."""

import errno
import json
import os

from smith_tui.settings.load import MAX_BYTES, outdated_keys
from smith_tui.settings.paths import Paths
from smith_tui.settings.stored import locked, replace
from smith_tui.settings.textfile import NoSuchFile, as_text, decode, read_bytes


def save(paths: Paths, **values: str | float | bool | list[str] | None) -> None:
    """Set top-level keys; None removes one. Another provider takes the old one's model, URL and window with it."""
    import tomlkit

    from smith_tui.settings.document import parse

    path = paths.config / "config.toml"
    with locked(path):
        try:
            data = read_bytes(path, MAX_BYTES)
        except NoSuchFile:
            data = b""
        else:
            # Replacing a file takes no permission on the file itself.
            if not os.access(path, os.W_OK):
                raise OSError(errno.EACCES, "it is read-only")
        text = decode(data, path)
        outdated = outdated_keys(parse(text, path), values)
        document = tomlkit.parse(text)
        for key, value in (dict.fromkeys(outdated) | values).items():
            if value is None:
                document.pop(key, None)
            else:
                document[key] = value
        text = document.as_string()
        parse(text, path)
        text = text.replace("\n", "\r\n") if "\r\n" in as_text(data) else text
        replace(path, text.encode(json.detect_encoding(data)), keep_mode=True)
