"""Types of agent: two built in, and those in Markdown files."""

import re
from dataclasses import dataclass
from pathlib import Path

from smith_tui.api import Smith, SmithError
from smith_tui.plugins._instructions import read_instructions

_ENTRY = re.compile(r"[^\s,()]+(?: ?\((?:[^()]|\([^()]*\))*\)?)?")
"""A tool's name, with or without a pattern."""
_NICKNAMES = ("inherit", "sonnet", "opus", "haiku")
"""Claude Code's files give these for a model. They are no ids, so the current model is used."""


@dataclass(frozen=True)
class Kind:
    name: str
    description: str
    system: str = ""
    tools: tuple[str, ...] | None = None
    """In any dialect. None: all."""
    model: str = ""
    read_only: bool = False
    deny: tuple[str, ...] = ()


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
                if partial := ", ".join(entry for entry in kind.tools or () if "(" in entry):
                    problems.append(f'{path}: "tools" takes whole tools, so the agent does not get {partial}.')
            except SmithError as error:
                problems.append(f"{error} That type of agent was skipped.")
    return kinds, problems


def _read(path: Path, project: Path | None) -> Kind:
    fields, text = read_instructions(path, project, described=True)
    fields = {re.sub(r"[-_]", "", key).lower(): value for key, value in fields.items()}
    model, tools = fields.get("model", ""), fields.get("tools")
    if tools and re.search(r"\w: +(true|false)\b", tools):
        raise SmithError(f'{path}: "tools" must be a list of names.')
    return Kind(
        (fields.get("name") or path.stem).lower(),
        fields["description"],
        text.strip(),
        None if tools is None else _entries(tools),
        "" if model in _NICKNAMES else model,
        not {"true", "yes", "on", "1"}.isdisjoint(_entries(fields.get("readonly", "").lower()))
        or "plan" in _entries(fields.get("permissionmode", "").lower()),
        _entries(fields.get("disallowedtools", "")),
    )


def _entries(listed: str) -> tuple[str, ...]:
    """A comment after a list leaves its brackets and quotes in place."""
    entries = _ENTRY.findall(re.sub(r"(^|\s)#\s[^,]*?(?=,|\s- |$)", "", listed))
    return tuple(filter(None, (entry.strip("[]'\"-") for entry in entries)))
