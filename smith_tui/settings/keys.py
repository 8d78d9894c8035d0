"""Keys typed into the set-up screen, by provider name."""

from smith_tui.model.errors import SettingsError
from smith_tui.settings.places import Places
from smith_tui.settings.stored import Stored


def stored_keys(places: Places) -> dict[str, str]:
    return _file(places).read()


def store_key(places: Places, provider: str, key: str) -> None:
    key = key.strip()
    if not key or not key.isascii() or not key.isprintable():
        raise SettingsError("That is not a key: a key is one line of plain ASCII. Copy it again.")
    _file(places).update(lambda keys: keys | {provider: key})


def _file(places: Places) -> Stored[dict[str, str]]:
    return Stored(places.config / "keys.json", "keys", {})
