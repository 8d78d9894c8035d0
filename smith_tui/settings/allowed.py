"""The rules that the user chose to always allow in a project."""

from collections.abc import Iterable

from smith_tui.model.errors import SettingsError
from smith_tui.model.rules import parse_rule
from smith_tui.settings.places import Places
from smith_tui.settings.stored import Stored


def rules(places: Places) -> tuple[str, ...]:
    file = _file(places)
    kept = file.read()
    try:
        return tuple(parse_rule(rule).text for rule in kept)
    except SettingsError as error:
        raise SettingsError(f"{file.path}: {error}") from None


def add(places: Places, new: Iterable[str]) -> tuple[str, ...]:
    """Returns all the project's rules, among them any that another instance added."""
    added = [parse_rule(rule).text for rule in new]
    _file(places).update(lambda kept: list(dict.fromkeys(kept + added)))
    return rules(places)


def remove(places: Places, rule: str) -> tuple[str, ...]:
    """Returns the rules that are left."""
    _file(places).update(lambda kept: [other for other in kept if other.strip() != rule])
    return rules(places)


def _file(places: Places) -> Stored[list[str]]:
    return Stored(places.project_state / "allowed.json", "rules", [])
