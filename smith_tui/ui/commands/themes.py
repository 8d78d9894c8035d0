"""/theme."""

import asyncio
from typing import TYPE_CHECKING

from smith_tui.model.errors import SmithError
from smith_tui.settings.write import save
from smith_tui.ui.dialogs.choices import Choice, Choices
from smith_tui.ui.dialogs.picker import Picker
from smith_tui.ui.theme.theme import load_theme, theme_names

if TYPE_CHECKING:
    from smith_tui.ui.desk import Desk


async def theme(desk: "Desk", name: str) -> None:
    if name := name or await _pick(desk):
        desk.app.themes.wear(name)
        await asyncio.to_thread(save, desk.paths, theme=name)
        desk.app.notify(f"The theme is now {name}. That is saved in config.toml.")


async def _pick(desk: "Desk") -> str:
    app, config = desk.app, desk.paths.config
    usable = []
    for name in theme_names(config):
        try:
            usable.append(Choice(name, name, "dark" if load_theme(name, config).dark else "light"))
        except SmithError as error:
            app.notify(f"{error} That theme was skipped.", severity="warning")
    choices = Choices(usable)
    choices.cursor = next((index for index, choice in enumerate(usable) if choice.value == app.themes.name), 0)
    picked = await desk.ask(Picker("Choose a theme", choices, on_move=app.themes.try_on))
    if not picked:
        app.apply_theme(app.themes.first())
    return picked.value if picked else ""
