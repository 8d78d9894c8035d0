"""Types of agent: two built in, and those in Markdown files."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from smith_tui.api import Smith, SmithError
from smith_tui.plugins._instructions import read_instructions

_SAME_TOOLS = (
    {"read", "read_file", "view_image"},
    {"bash", "exec_command", "write_stdin", "shell_command", "run_terminal_cmd", "taskoutput", "taskstop"},
    {"edit", "multiedit", "apply_patch", "edit_file", "reapply"},
    {"write", "apply_patch", "edit_file"},
    {"grep", "grep_search"},
    {"find", "glob", "file_search"},
    {"ls", "list_dir"},
    {"fetch", "webfetch"},
    {"web_search", "websearch"},
    {"agent", "task"},
)
_NICKNAMES = ("inherit", "sonnet", "opus", "haiku")
"""Claude Code's files give these for a model. They are no ids, so the current model is used."""


@dataclass(frozen=True)
class Kind:
    name: str
    description: str
    system: str = ""
    tools: tuple[str, ...] = ()
    """Empty: all."""
    model: str = ""
    read_only: bool = False

    def tools_among(self, offered: Sequence[str]) -> list[str] | None:
        """A file may name its tools in any dialect."""
        wanted = {name.lower() for name in self.tools}
        wanted = wanted.union(*(same for same in _SAME_TOOLS if same & wanted))
        return [name for name in offered if name.lower() in wanted] if wanted else None


_BUILT_IN = (
    Kind("general", "Any task, with all tools."),
    Kind("explore", "Finds things out, and changes no file.", read_only=True),
)


def read_kinds(smith: Smith) -> tuple[dict[str, Kind], list[str]]:
    """The types by name, and a sentence for each file that was left out. Blocking."""
    kinds, problems = {kind.name: kind for kind in _BUILT_IN}, []
    of_the_user = [Path.home() / ".claude", smith.config_folder]
    for folder in (*of_the_user, smith.folder / ".claude", *[smith.folder / ".smith"] * smith.trusted):
        for path in sorted((folder / "agents").glob("*.md")):
            if smith.is_denied(path):
                continue
            try:
                kind = _read(path, None if folder in of_the_user else smith.folder)
                kinds[kind.name] = kind
            except SmithError as error:
                problems.append(f"{error} That type of agent was skipped.")
    return kinds, problems


def _read(path: Path, project: Path | None) -> Kind:
    fields, text = read_instructions(path, project, described=True)
    model = fields.get("model", "")
    return Kind(
        (fields.get("name") or path.stem).lower(),
        fields["description"],
        text.strip(),
        tuple(fields.get("tools", "").replace(",", " ").split()),
        "" if model in _NICKNAMES else model,
        fields.get("read_only", "").lower() == "true",
    )
