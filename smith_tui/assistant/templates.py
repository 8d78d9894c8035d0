"""The user's own slash commands: Markdown files whose text becomes a message."""

import re
import shlex
from collections.abc import Callable
from pathlib import Path

from smith_tui.model.errors import SmithError
from smith_tui.model.frozen import frozen
from smith_tui.settings.front_matter import read_markdown
from smith_tui.settings.paths import Paths

_PLACEHOLDER = re.compile(r"\$(ARGUMENTS\b|@|[1-9](?!\d))")


@frozen
class Template:
    description: str
    text: str

    def fill(self, arguments: str) -> str:
        """`$ARGUMENTS` or `$@` is the whole line, and `$1` to `$9` its words. With neither, the line is appended."""
        if not _PLACEHOLDER.search(self.text):
            return f"{self.text}\n\n{arguments}".strip()
        try:
            words = shlex.split(arguments)
        except ValueError:  # an apostrophe in plain prose
            words = arguments.split()

        def value(match: re.Match[str]) -> str:
            return "".join(words[int(match[1]) - 1 : int(match[1])]) if match[1].isdigit() else arguments

        return _PLACEHOLDER.sub(value, self.text)


def templates(
    paths: Paths, trusted: bool, hides: Callable[[Path], bool], warn: Callable[[str], None]
) -> dict[str, Template]:
    """By name. A project's own take the place of the user's."""
    found = {}
    for folder in (paths.config / "commands", *([paths.folder / ".smith" / "commands"] if trusted else [])):
        for path in sorted(folder.glob("*.md")):
            try:
                if hides(path):
                    raise SmithError(f"A deny rule covers {path}.")
                fields, text = read_markdown(path)
                if not text.strip():
                    raise SmithError(f"{path}: it has no text to send.")
            except SmithError as error:
                warn(f"{error} That command was skipped.")
                continue
            description = fields.get("description") or text.strip().partition("\n")[0].lstrip("# ")[:80]
            found["-".join(path.stem.split())] = Template(description, text.strip())
    return found
