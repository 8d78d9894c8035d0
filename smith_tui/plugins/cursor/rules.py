"""A project's Cursor rules: which the system prompt holds, which it lists, and fetch_rules."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from smith_tui.api import (
    Answer,
    Arguments,
    FileView,
    Smith,
    SmithError,
    Tool,
    ToolError,
    counted,
    did_you_mean,
    tool,
)
from smith_tui.plugins._instructions import read_instructions

_MOST_RULES = 200
_PROMPT_CHARACTERS = 64_000
"""Rules that always apply are only listed once they pass this, in all."""


@dataclass(frozen=True)
class Rule:
    name: str
    description: str
    globs: str
    always: bool
    text: str


class FetchArguments(Arguments):
    rule_names: list[str]


def read_rules(folder: Path, is_denied: Callable[[Path], bool]) -> tuple[dict[str, Rule], list[str]]:
    """The rules by name, and a sentence for each that was left out. Blocking."""
    home, oldest = folder / ".cursor" / "rules", folder / ".cursorrules"
    paths = {".cursorrules": oldest} if oldest.is_file() else {}
    paths |= {path.relative_to(home).with_suffix("").as_posix(): path for path in sorted(home.rglob("*.mdc"))}
    rules = {}
    problems = [f"Only the first {_MOST_RULES} rules in {home} were read."] if len(paths) > _MOST_RULES else []
    for name, path in [*paths.items()][:_MOST_RULES]:
        if is_denied(path):
            continue
        try:
            fields, text = read_instructions(path, folder)
        except SmithError as error:
            problems.append(f'The rule "{name}" was left out. {error}')
            continue
        always = path == oldest or fields.get("alwaysApply", "").lower() == "true"
        rules[name] = Rule(name, fields.get("description", ""), fields.get("globs", ""), always, text.strip())
    return rules, problems


def prompt_of(rules: dict[str, Rule]) -> str:
    sections, listed, room = [], [], _PROMPT_CHARACTERS
    for rule in rules.values():
        if rule.always and len(rule.text) <= room:
            sections.append(f"# Project rule: {rule.name}\n\n{rule.text}")
            room -= len(rule.text)
        elif rule.always or rule.description or rule.globs:  # any other is for the user to name
            scope = "Always applies." if rule.always else f"For files matching {rule.globs}." if rule.globs else ""
            listed.append(" ".join(filter(None, [f"- {rule.name}:", rule.description[:500], scope[:500]])))
    if listed:
        sections.append(
            "\n".join(["# Further project rules\n\nCall fetch_rules for those that fit the task.", *listed])
        )
    return "\n\n".join(sections)


def fetch_rules_tool(smith: Smith) -> Tool:
    @tool(
        "fetch_rules",
        "Read project rules by name. The system prompt lists them.",
        subject=lambda arguments: ", ".join(arguments.rule_names),
    )
    async def fetch_rules(arguments: FetchArguments, files: FileView) -> Answer:
        rules, problems = await asyncio.to_thread(read_rules, smith.folder, smith.is_denied)
        names = [*dict.fromkeys(name.removesuffix(".mdc") for name in arguments.rule_names)]
        found = [f"# {name}\n\n{rules[name].text}" for name in names if name in rules]
        missing = [_no_rule(name, rules) for name in names if name not in rules]
        if not found:
            raise ToolError(" ".join([*missing, *problems]) or "Name at least one rule.")
        return Answer("\n\n".join([*found, *(f"[{words}]" for words in missing)]), counted(len(found), "rule"))

    return fetch_rules


def _no_rule(name: str, rules: dict[str, Rule]) -> str:
    hint = did_you_mean(name, rules, f"The rules are: {', '.join(rules) or 'none'}.")
    return f'There is no rule "{name[:200]}". {hint}'
