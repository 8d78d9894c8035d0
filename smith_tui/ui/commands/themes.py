"""/theme."""

import asyncio

from smith_tui.model.choices import Choice, Choices
from smith_tui.model.errors import SmithError
from smith_tui.settings.write import save
from smith_tui.ui.conversation_view import ConversationView
from smith_tui.ui.dialogs.picker import Picker
from smith_tui.ui.dialogs.showing import show_dialog
from smith_tui.ui.theme.selection import ThemeSelection
from smith_tui.ui.theme.theme import load_theme, theme_names


async def theme(themes: ThemeSelection, view: ConversationView, name: str) -> None:
    if name := name or await _pick(themes, view):
        themes.select(name)
        await asyncio.to_thread(save, view.paths, theme=name)
        view.hint_line.flash(f"The theme is now {name}. That is saved in config.toml.")


async def _pick(themes: ThemeSelection, view: ConversationView) -> str:
    config = view.paths.config
    usable = []
    for name in theme_names(config):
        try:
            usable.append(Choice(name, name, "dark" if load_theme(name, config).dark else "light"))
        except SmithError as error:
            view.warn(f"{error} That theme was skipped.")
    choices = Choices(usable)
    choices.cursor = next((index for index, choice in enumerate(usable) if choice.value == themes.name), 0)
    picked = await show_dialog(view, Picker("Choose a theme", choices, on_move=themes.preview))
    if not picked:
        themes.choose(themes.chosen)
    return picked.value if picked else ""
