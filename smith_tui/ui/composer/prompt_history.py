"""Earlier messages, in a file that several running instances share.

Each line is `{"version": 1, "parts": [...]}`. A part is typed text, `{"paste": text}` or `{"image": path}`.
"""

import fcntl
import json
import os
from pathlib import Path

from smith_tui.ui.composer.chips import Chip, MessageParts, Pasted

VERSION = 1
MAX_LOADED = 1000
MAX_FILE_BYTES = 2_000_000
"""Past this, the older half of the file is dropped."""
MAX_ENTRY_BYTES = 250_000
"""A larger message is remembered only until Smith quits."""


def load(file: Path) -> list[MessageParts]:
    """Oldest first. Lines that are torn, or of another version, are skipped."""
    try:
        lines = file.read_bytes().splitlines()
    except FileNotFoundError:
        return []
    return [message for line in lines[-MAX_LOADED:] if (message := _decode(line))]


def append(file: Path, message: MessageParts) -> None:
    line = json.dumps({"version": VERSION, "parts": [_encode_part(part) for part in message]}).encode() + b"\n"
    if len(line) > MAX_ENTRY_BYTES:
        return
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # The lock is a file of its own, because trimming replaces the history.
    with open(file.with_name(file.name + ".lock"), "ab", opener=_private) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with open(file, "a+b", opener=_private) as stream:
            size = stream.tell()
            torn = size > 0 and os.pread(stream.fileno(), 1, size - 1) != b"\n"
            stream.write(b"\n" + line if torn else line)
        if size + len(line) > MAX_FILE_BYTES:
            _trim(file)


def _trim(file: Path) -> None:
    newer = file.read_bytes()[-MAX_FILE_BYTES // 2 :].partition(b"\n")[2]
    trimmed = file.with_name(file.name + ".new")
    with open(trimmed, "wb", opener=_private) as stream:
        stream.write(newer)
    trimmed.replace(file)


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _encode_part(part: str | Chip) -> object:
    match part:
        case Pasted(text):
            return {"paste": text}
        case Path():
            return {"image": str(part)}
        case _:
            return part


def _decode(line: bytes) -> MessageParts:
    try:
        match json.loads(line):
            case {"version": version, "parts": list(parts)} if version == VERSION:
                return tuple(map(_decode_part, parts))
    except ValueError:
        pass
    return ()


def _decode_part(part: object) -> str | Chip:
    match part:
        case str():
            return part
        case {"paste": str(text)}:
            return Pasted(text)
        case {"image": str(path)}:
            return Path(path)
    raise ValueError(part)
