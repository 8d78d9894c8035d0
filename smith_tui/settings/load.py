"""Settings from all their layers: the user's file, the project's, the environment, then flags."""

import os
from collections.abc import Callable, Mapping
from functools import reduce
from pathlib import Path
from typing import Any

from smith_tui.model.errors import SettingsError
from smith_tui.model.frozen import frozen
from smith_tui.model.rules import Rule
from smith_tui.settings.check import Keys, Mistake, Table, build, from_text, is_table, kinds
from smith_tui.settings.denied import further_denials
from smith_tui.settings.paths import Paths
from smith_tui.settings.schema import Settings
from smith_tui.settings.textfile import NoSuchFile, read_text
from smith_tui.settings.trust import Trusted, Untrusted, examine

MAX_BYTES = 1_000_000

_ADDED_UP = (("plugins",), ("permissions", "allow"), ("permissions", "deny"))


@frozen
class Loaded:
    settings: Settings
    trusted: bool
    """The project has a `.smith` folder or an `.mcp.json`, and they count."""
    untrusted: Untrusted | None
    """The project has one that does not count yet."""
    denials: tuple[Rule, ...] = ()
    """Deny rules besides those of `settings`."""
    warnings: tuple[str, ...] = ()


def load(paths: Paths, flags: Mapping[str, Any]) -> Loaded:
    """`flags` are by the name of their setting. Raises `SettingsError`, and writes nothing."""
    project = examine(paths)
    layers = (
        _user_layer(paths),
        _project_layer(paths, project) if isinstance(project, Trusted) else {},
        _environment_layer(),
        _spelled_layer(flags, lambda key: "--" + key.replace("_", "-")),
    )
    settings = build(reduce(_overlay, layers))
    trusted, untrusted = isinstance(project, Trusted), project if isinstance(project, Untrusted) else None
    return Loaded(settings, trusted, untrusted, *further_denials(paths, trusted))


def outdated_keys(lower: Mapping[str, Any], upper: Mapping[str, Any]) -> tuple[str, ...]:
    """The keys of `lower` that belong to a provider which `upper` replaces."""
    replaced = lower.get("provider") and upper.get("provider", lower["provider"]) != lower["provider"]
    return ("model", "base_url", "context_window") if replaced else ()


def _user_layer(paths: Paths) -> Table:
    path = paths.config / "config.toml"
    try:
        text = read_text(path, MAX_BYTES)
    except NoSuchFile:
        return {}
    return _file_layer(text, path)


def _project_layer(paths: Paths, project: Trusted) -> Table:
    # The text that was checked against the user's trust, not the file as it may be by now.
    file = next((file for file in project.files if file.name == ".smith/config.toml"), None)
    if file is None:
        return {}
    if file.is_binary:
        raise SettingsError(f"{paths.folder / file.name}: this is not text. Save it again as UTF-8.")
    return _file_layer(file.text, paths.folder / file.name)


def _file_layer(text: str, path: Path) -> Table:
    from smith_tui.settings.document import parse  # Without a file, starting never pays for tomllib.

    return parse(text, path)


def _environment_layer() -> Table:
    def variable(key: str) -> str:
        return f"SMITH_{key.upper()}"

    keys = (key for key, kind in kinds(Settings).items() if not is_table(kind))
    return _spelled_layer({key: os.environ.get(variable(key), "").strip() or None for key in keys}, variable)


def _spelled_layer(values: Mapping[str, Any], source: Callable[[str], str]) -> Table:
    given = {key: value for key, value in values.items() if value is not None}
    table = {key: from_text(key, value) if isinstance(value, str) else value for key, value in given.items()}
    try:
        build(table)
    except Mistake as mistake:
        raise SettingsError(f"{source(mistake.keys[0])}: {mistake}") from None
    return table


def _overlay(lower: Table, upper: Table) -> Table:
    outdated = outdated_keys(lower, upper)
    merged: Table = _merge({key: value for key, value in lower.items() if key not in outdated}, upper, ())
    return merged


def _merge(lower: Any, upper: Any, keys: Keys) -> Any:
    if keys in _ADDED_UP:
        return list(dict.fromkeys([*(lower or ()), *upper]))
    if isinstance(lower, dict) and isinstance(upper, dict):
        return lower | {key: _merge(lower.get(key), value, (*keys, key)) for key, value in upper.items()}
    return upper
