"""Every action in one list: the palette and /help."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from smith_tui.ui import keys
from smith_tui.ui.composer.shortcuts import COMPOSER_KEYS, Shortcut, actions_by_key
from smith_tui.ui.dialogs.choices import Choice, Choices
from smith_tui.ui.dialogs.picker import Picker
from smith_tui.ui.review.state.shortcuts import REVIEW_KEYS

if TYPE_CHECKING:
    from smith_tui.ui.desk import Desk

_GROUPS: dict[str, Sequence[Shortcut]] = {"Anywhere": keys.APP_KEYS, "Composer": COMPOSER_KEYS, "Review": REVIEW_KEYS}
_SIGNS = (("@path", "Attach a file, a folder or an image"), ("!command", "Run it yourself; !! keeps it private"))


def all_shortcuts() -> list[Shortcut]:
    return [shortcut for group in _GROUPS.values() for shortcut in group]


async def palette(desk: "Desk", arguments: str) -> None:
    choices = [Choice(("command", name), f"/{name}", description) for name, description in desk.commands()]
    for group in _GROUPS:
        for shortcut, bound in _bound(desk, group):
            words = shortcut.description if group == "Anywhere" else f"{group}: {shortcut.description.lower()}"
            choices.append(Choice((group, shortcut.action), ", ".join(bound[:2]), words, shortcut.action))
    choices += [Choice(("plugin", key), key, words) for key, words in _plugin_keys(desk)]
    picked = await desk.ask(Picker("Every action", Choices(choices), verb="do it"))
    match picked.value if picked else None:
        case "command", name:
            await desk.receive(f"/{name}")
        case "Anywhere", action:
            keys.perform(desk.app, action)
        case "Composer", action:
            desk.app.composer.perform(action)
            desk.app.composer.show_change()
        case "plugin", key:
            desk.press_plugin_key(key)
        case "Review", _:
            desk.app.notify("Press that key in a review.")


async def show_help(desk: "Desk", arguments: str) -> None:
    def lines() -> Iterator[str]:
        yield "## Commands\n"
        yield from (f"- {code(f'/{name}')} {plain(words)}" for name, words in desk.commands())
        yield from (f"- {code(sign)} {words}" for sign, words in _SIGNS)
        yield "\n## Keys\n"
        yield from (f"- {code(bound[0])} {key.description}" for key, bound in _bound(desk, "Anywhere") if bound)
        yield from (f"- {code(key)} {plain(words)}" for key, words in _plugin_keys(desk))
        yield "\n`?` on an empty line searches every action, those of the composer and the review too."

    desk.app.chat.note("\n".join(lines()))


def plain(text: str) -> str:
    """Outside text, as Markdown that shows just that text."""
    return "".join(f"\\{sign}" if sign in "\\`*_[]<>|#~&!" else sign for sign in " ".join(text.split()))


def code(text: str) -> str:
    return plain(text) if "`" in text or not text.strip() else f"`{' '.join(text.split())}`"


def _bound(desk: "Desk", group: str) -> list[tuple[Shortcut, list[str]]]:
    actions = actions_by_key(_GROUPS[group], desk.assistant.settings.keys)
    return [(each, [key for key, action in actions.items() if action == each.action]) for each in _GROUPS[group]]


def _plugin_keys(desk: "Desk") -> list[tuple[str, str]]:
    return [(key, each.description) for plugin in desk.assistant.plugins.active for key, each in plugin.keys.items()]
