"""The rules that the user chose to always allow in a project."""

from collections.abc import Iterable

from smith_tui.model.errors import SettingsError
from smith_tui.model.rules import parse_rule
from smith_tui.settings.places import Places
from smith_tui.settings.stored import Stored


def allowed_rules(places: Places) -> tuple[str, ...]:
    file = _file(places)
    rules = file.read()
    try:
        return tuple(parse_rule(rule).text for rule in rules)
    except SettingsError as error:
        raise SettingsError(f"{file.path}: {error}") from None


def add_rules(places: Places, rules: Iterable[str]) -> None:
    added = [parse_rule(rule).text for rule in rules]
    _file(places).update(lambda kept: list(dict.fromkeys(kept + added)))


def remove_rule(places: Places, rule: str) -> None:
    _file(places).update(lambda kept: [other for other in kept if other.strip() != rule])


def _file(places: Places) -> Stored[list[str]]:
    return Stored(places.project_state / "allowed.json", "rules", [])
