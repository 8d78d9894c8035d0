"""Every action in one list: the palette and /help."""

from collections.abc import Iterator, Sequence

from smith_tui.assistant.assistant import Assistant
from smith_tui.model.choices import Choice, Choices
from smith_tui.model.escaping import code, plain
from smith_tui.ui import actions, keys
from smith_tui.ui.composer.shortcuts import COMPOSER_KEYS, Shortcut, actions_by_key
from smith_tui.ui.conversation_view import ConversationView, Line
from smith_tui.ui.dialogs.picker import Picker
from smith_tui.ui.dialogs.showing import show_dialog
from smith_tui.ui.review.state.shortcuts import REVIEW_KEYS

_GROUPS: dict[str, Sequence[Shortcut]] = {"Anywhere": keys.APP_KEYS, "Composer": COMPOSER_KEYS, "Review": REVIEW_KEYS}
_SIGNS = (("@path", "Attach a file, a folder or an image"), ("!command", "Run it yourself; !! keeps it private"))


def all_shortcuts() -> list[Shortcut]:
    return [shortcut for group in _GROUPS.values() for shortcut in group]


async def palette(assistant: Assistant, view: ConversationView) -> None:
    choices = [Choice(("command", name), f"/{name}", description) for name, description in assistant.commands().items()]
    for group in _GROUPS:
        for shortcut, bound in _bound(view, group):
            words = shortcut.description if group == "Anywhere" else f"{group}: {shortcut.description.lower()}"
            choices.append(Choice((group, shortcut.action), ", ".join(bound[:2]), words, shortcut.action))
    choices += [Choice(("plugin", key), key, words) for key, words in assistant.plugin_keys().items()]
    picked = await show_dialog(view, Picker("Every action", Choices(choices), verb="do it"))
    match picked.value if picked else None:
        case "command", name:
            view.inbox.put_nowait(Line(f"/{name}"))
        case "Anywhere", action:
            actions.perform(view, action)
        case "Composer", action:
            view.composer.perform(action)
            view.composer.show_change()
        case "plugin", key:
            assistant.press_key(key)
        case "Review", _:
            view.hint_line.flash("Press that key in a review.")


def show_help(assistant: Assistant, view: ConversationView) -> None:
    def lines() -> Iterator[str]:
        yield "## Commands\n"
        yield from (f"- {code(f'/{name}')} {plain(words)}" for name, words in assistant.commands().items())
        yield from (f"- {code(sign)} {words}" for sign, words in _SIGNS)
        yield "\n## Keys\n"
        yield from (f"- {code(bound[0])} {key.description}" for key, bound in _bound(view, "Anywhere") if bound)
        yield from (f"- {code(key)} {plain(words)}" for key, words in assistant.plugin_keys().items())
        yield "\n`?` on an empty line searches every action, those of the composer and the review too."

    view.chat.note("\n".join(lines()))


def _bound(view: ConversationView, group: str) -> list[tuple[Shortcut, list[str]]]:
    bound = actions_by_key(_GROUPS[group], view.settings.keys)
    return [(each, [key for key, action in bound.items() if action == each.action]) for each in _GROUPS[group]]
