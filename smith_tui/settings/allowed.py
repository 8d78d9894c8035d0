"""The rules that the user chose to always allow in a project."""

from collections.abc import Iterable

from smith_tui.model.errors import SettingsError
from smith_tui.model.rules import parse_rule
from smith_tui.settings.paths import Paths
from smith_tui.settings.stored import Stored


def rules(paths: Paths) -> tuple[str, ...]:
    file = _file(paths)
    kept = file.read()
    try:
        return tuple(parse_rule(rule).text for rule in kept)
    except SettingsError as error:
        raise SettingsError(f"{file.path}: {error}") from None


def add(paths: Paths, new: Iterable[str]) -> tuple[str, ...]:
    """Returns all the project's rules, among them any that another instance added."""
    added = [parse_rule(rule).text for rule in new]
    _file(paths).update(lambda kept: list(dict.fromkeys(kept + added)))
    return rules(paths)


def remove(paths: Paths, rule: str) -> tuple[str, ...]:
    """Returns the rules that are left."""
    _file(paths).update(lambda kept: [other for other in kept if other.strip() != rule])
    return rules(paths)


def _file(paths: Paths) -> Stored[list[str]]:
    return Stored(paths.project_state / "allowed.json", "rules", [])
