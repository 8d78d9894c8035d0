"""The table [plugin.semantic]."""

from pydantic import Field

from smith_tui.api import Smith, SmithError
from smith_tui.plugins._table import Table

_WHERE = "[plugin.semantic]"


class Settings(Table):
    model: str = Field("Xenova/all-MiniLM-L6-v2", min_length=1)
    base_url: str = ""
    key_variable: str = ""
    threads: int = Field(2, ge=1, le=256)

    @classmethod
    def of(cls, smith: Smith) -> "Settings":
        settings = cls.read(smith.settings, _WHERE)
        if settings.base_url and not settings.base_url.startswith(("http://", "https://")):
            raise SmithError(f'{_WHERE}: "base_url" must begin with http:// or https://.')
        if settings.base_url and "model" not in smith.settings:
            raise SmithError(f'{_WHERE}: "base_url" needs a "model", by the name that the server gives it.')
        if settings.key_variable and not settings.base_url:
            raise SmithError(f'{_WHERE}: "key_variable" needs a "base_url".')
        return settings
