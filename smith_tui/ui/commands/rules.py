"""/mode and /permissions."""

from typing import TYPE_CHECKING

from smith_tui.model.decisions import Mode
from smith_tui.model.errors import SmithError
from smith_tui.ui.dialogs.choices import Choice, Choices
from smith_tui.ui.dialogs.picker import Picker

if TYPE_CHECKING:
    from smith_tui.ui.desk import Desk

_MODES: dict[Mode, str] = {
    "ask": "changes and commands ask",
    "edits": "changes in the project land; commands ask",
    "auto": "everything runs, short of a deny rule",
    "read-only": "changes are refused; commands ask",
}
_ORIGINS = {"conversation": "this conversation", "project": "this project", "settings": "config.toml"}


async def mode(desk: "Desk", wanted: str) -> None:
    if not wanted:
        choices = Choices(Choice(name, name, words) for name, words in _MODES.items())
        choices.cursor = list(_MODES).index(desk.assistant.gate.permissions.mode)
        if not (picked := await desk.ask(Picker("What runs without asking?", choices))):
            return
        wanted = picked.value
    if not (chosen := next((name for name in _MODES if name == wanted), None)):
        raise SmithError(f'There is no mode "{wanted}". The modes are {", ".join(_MODES)}.')
    desk.set_mode(chosen)


async def permissions(desk: "Desk", arguments: str) -> None:
    permissions, said = desk.assistant.gate.permissions, ""
    while rules := permissions.listing():
        choices = Choices(
            Choice(rule, f"{rule.effect:5} {rule.text}", rule.folder or _ORIGINS[rule.origin]) for rule in rules
        )
        if not (picked := await desk.ask(Picker(f"Rules\n{said}".strip(), choices, verb="remove"))):
            return
        rule = picked.value
        if rule.origin == "settings":
            file = f"{rule.folder}/.smith/config.toml" if rule.folder else "config.toml"
            said = f"That rule is in {file}. Remove it there, and start Smith again."
        else:
            permissions.revoke(rule.text, rule.origin)
            said = f"Removed {rule.text}."
    desk.app.notify(f"{said} There are no rules. Press a in a review to add one.".strip())
