"""The fields between `---` lines at the top of a Markdown file."""

import re
from pathlib import Path

from smith_tui.model.errors import SettingsError
from smith_tui.settings.textfile import read_text

MAX_BYTES = 256 * 1024
_BLOCK = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$\n?", re.DOTALL | re.MULTILINE)
_FIELD = re.compile(r"^([\w-]+):[ \t]*(.*(?:\n(?:[ \t-].*|$))*)", re.MULTILINE)


def read_markdown(path: Path) -> tuple[dict[str, str], str]:
    """The top-level fields, each as one line of text (a list is joined with commas), and the rest of the file.

    Blocking. Raises `SmithError`, naming the file.
    """
    # Not a YAML parser on purpose: these files often hold what YAML refuses, such as `description: Use when: ...`.
    text = read_text(path, MAX_BYTES)
    if not re.match(r"\s*---[ \t]*\n", text):
        return {}, text
    block = _BLOCK.match(text)
    if not block:
        raise SettingsError(f'{path}: the "---" on the first line is never closed.')
    return {key: _value(value) for key, value in _FIELD.findall(block[1])}, text[block.end() :]


def _value(written: str) -> str:
    lines = [line.strip() for line in written.split("\n") if line.strip()]
    if lines and re.fullmatch(r"[|>][+-]?", lines[0]):
        return " ".join(lines[1:])
    if lines and all(line.startswith("- ") for line in lines):
        return ", ".join(_unquoted(line[2:].strip()) for line in lines)
    line = " ".join(lines)
    if line.startswith("[") and line.endswith("]"):
        return ", ".join(_unquoted(item.strip()) for item in line[1:-1].split(","))
    return _unquoted(line)


def _unquoted(text: str) -> str:
    if len(text) < 2 or text[0] != text[-1] or text[0] not in "'\"":
        return text
    return text[1:-1].replace("''", "'") if text[0] == "'" else text[1:-1].replace('\\"', '"')
