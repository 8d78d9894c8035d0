"""`SKILL.md` folders: listed by their descriptions, and loaded when they are wanted."""

import asyncio
import os
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pydantic import Field

from smith_tui.api import (
    Answer,
    Arguments,
    FileView,
    Smith,
    SmithError,
    ToolError,
    did_you_mean,
    skill_folders,
    tool,
)
from smith_tui.plugins._instructions import read_instructions
from smith_tui.plugins._table import Table

_MAX_DESCRIPTION, _LISTING = 1024, 24_000
"""Characters. Where all descriptions would pass the second, each is cut shorter."""
_DESCRIPTION = "Load a skill's instructions. Do so before you start on a task that its description fits."


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    path: Path
    project: Path | None
    """None for one of the user's own."""
    for_model: bool

    def instructions(self, smith: Smith, arguments: str) -> str:
        """Blocking. It is read afresh, so that a skill can be worked on while Smith is open."""
        if smith.is_denied(self.path):
            raise ToolError(f"A deny rule covers {self.path}.")
        text = read_instructions(self.path, self.project)[1].strip()
        text = text.replace("$ARGUMENTS", arguments) if "$ARGUMENTS" in text else f"{text}\n\n{arguments}".strip()
        return f'The skill "{self.name}" follows. Paths in it are relative to {self.path.parent}\n\n{text}'


class SkillArguments(Arguments):
    skill: str = Field(description="Its name")
    args: str = ""


async def setup(smith: Smith) -> None:
    Table.read(smith.settings, "[plugin.skills]")
    skills, problems = await asyncio.to_thread(_find, smith)
    for problem in problems:
        smith.notify(problem)
    offered = {name: skill for name, skill in skills.items() if skill.for_model}

    async def load(arguments: SkillArguments, files: FileView) -> Answer:
        if not (skill := offered.get(arguments.skill.strip().removeprefix("/"))):
            hint = did_you_mean(arguments.skill, offered, "The system prompt lists them.")
            raise ToolError(f'There is no skill "{arguments.skill[:200]}". {hint}')
        return Answer(await asyncio.to_thread(skill.instructions, smith, arguments.args), "loaded")

    async def send(skill: Skill, arguments: str) -> None:
        smith.send(await asyncio.to_thread(skill.instructions, smith, arguments))

    for skill in skills.values():
        if not skill.project:
            smith.allow_reading(skill.path.parent)
        smith.add_command(f"skill:{skill.name}", skill.description[:200], partial(send, skill))
    if offered:
        room = min(_MAX_DESCRIPTION, _LISTING // len(offered))
        rows = [f"- {skill.name}: {skill.description[:room]}" for skill in offered.values()]
        smith.add_prompt("\n".join(["# Skills", "", "Load one with the skill tool when a task fits it.", *rows]))
        smith.add_tool(tool("skill", _DESCRIPTION)(load))
        smith.add_tool(tool("Skill", _DESCRIPTION)(load), dialect="claude", replaces="skill")


def _find(smith: Smith) -> tuple[dict[str, Skill], list[str]]:
    """The skills by name, and a sentence for each that was left out. Blocking."""
    skills: dict[str, Skill] = {}
    problems = []
    of_the_user = skill_folders(Path.home(), smith.config_folder, trusted=False)
    for folder in skill_folders(smith.folder, smith.config_folder, smith.trusted):
        project = None if folder in of_the_user else smith.folder
        for path in sorted(folder.glob("*/SKILL.md")):
            real = os.path.realpath(path)
            if smith.is_denied(path) or any(os.path.realpath(skill.path) == real for skill in skills.values()):
                continue
            try:
                fields, _ = read_instructions(path, project, described=True)
            except SmithError as error:
                problems.append(f"{error} That skill was skipped.")
                continue
            name = "-".join((fields.get("name") or path.parent.name).split())[:64]
            for_model = fields.get("disable-model-invocation", "").lower() != "true"
            skills[name] = Skill(name, fields["description"], path, project, for_model)
    return skills, problems
