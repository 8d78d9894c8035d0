"""Which theme is in use: the chosen one, kept in step with its file, or one that suits the terminal."""

import asyncio
import contextlib
from pathlib import Path
from typing import Any

from textual.worker import Worker

from smith_tui.model.errors import SmithError
from smith_tui.ui.terminal.background import guess_light
from smith_tui.ui.theme.app import ThemedApp
from smith_tui.ui.theme.theme import DEFAULT, Theme, load_theme, theme_file


class ThemeSelection:
    def __init__(self, app: ThemedApp[Any], config: Path, chosen: str) -> None:
        self.chosen = chosen
        """Empty follows the terminal."""
        self.problem = ""
        """Why the first theme is not the chosen one."""
        self._app, self._config = app, config
        self._light = guess_light()
        self._watching: Worker[None] | None = None

    @property
    def name(self) -> str:
        return self.chosen or self._suitable

    def first(self) -> Theme:
        try:
            return load_theme(self.name, self._config)
        except SmithError as error:
            self.problem = f"{error} That theme was skipped."
            return load_theme(self._suitable)

    def follow_background(self, light: bool) -> None:
        changed, self._light = light != self._light, light
        if changed and (self.problem or not self.chosen):
            self._app.apply_theme(self.first())

    def choose(self, name: str) -> None:
        """As the settings do: one that cannot be loaded gives way to the usual theme."""
        self.chosen = name
        self._app.apply_theme(self.first())

    def preview(self, name: str) -> None:
        self._app.apply_theme(load_theme(name, self._config))

    def select(self, name: str) -> None:
        self.preview(name)
        self.chosen, self.problem = name, ""
        self.watch()

    def watch(self) -> None:
        """Reload a theme of the user's own whenever it is saved."""
        if self._watching:
            self._watching.cancel()
        with contextlib.suppress(SmithError):
            if (path := theme_file(self.name, self._config)).is_relative_to(self._config):
                self._watching = self._app.run_worker(self._reload_on_save(path))

    @property
    def _suitable(self) -> str:
        return "smith-light" if self._light else DEFAULT

    async def _reload_on_save(self, path: Path) -> None:
        # One stat a second follows links and editors that save by renaming, which a watch on the folder would not.
        seen = _stamp(path)
        while True:
            await asyncio.sleep(1)
            if (stamp := _stamp(path)) not in (seen, None):
                seen = stamp
                try:
                    self.preview(self.name)
                except SmithError as error:
                    self._app.notify(f"{error} The colours stay as they were.", severity="warning")


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
