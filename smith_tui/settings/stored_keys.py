"""Keys typed into the set-up screen, by provider name."""

from smith_tui.model.errors import SettingsError
from smith_tui.settings.paths import Paths
from smith_tui.settings.stored import Stored


def stored_keys(paths: Paths) -> dict[str, str]:
    return _file(paths).read()


def store_key(paths: Paths, provider: str, key: str) -> None:
    key = key.strip()
    if not key or not key.isascii() or not key.isprintable():
        raise SettingsError("That is not a key: a key is one line of plain ASCII. Copy it again.")
    _file(paths).update(lambda keys: keys | {provider: key})


def _file(paths: Paths) -> Stored[dict[str, str]]:
    return Stored(paths.config / "keys.json", "keys", {})
