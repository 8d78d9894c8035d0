"""/model and /thinking."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Sequence
from typing import TYPE_CHECKING, get_args

from smith_tui.agent.models import Model
from smith_tui.model.errors import SmithError
from smith_tui.model.events import Notice
from smith_tui.model.requests import ModelInfo, ThinkingLevel
from smith_tui.providers.catalogue import known_models
from smith_tui.settings.write import save
from smith_tui.ui.commands.setup import set_up
from smith_tui.ui.dialogs.choices import Choice, Choices
from smith_tui.ui.dialogs.picker import Picker

if TYPE_CHECKING:
    from smith_tui.ui.desk import Desk

Target = tuple[str, ModelInfo] | str | None
"""A provider's model, what the user typed, or the wish for another provider."""
_KEEP = {"ctrl+s": "choose and make it the default"}


async def model(desk: "Desk", wanted: str) -> None:
    assistant, keep = desk.assistant, False
    target: Target = wanted
    if not wanted:
        if not (picked := await desk.ask(_picker(desk))):
            return
        target, keep = picked.value, picked.key in _KEEP
    if target is None:
        await set_up(desk, first=False)
        return
    if isinstance(target, str):
        chosen = assistant.find_model(target)
    else:
        chosen = assistant.registry.choose(target[0], target[1].id)
        chosen.window = chosen.window or target[1].context_window
    await _switch(desk, chosen)
    if keep:
        await asyncio.to_thread(save, desk.paths, provider=chosen.origin.provider, model=chosen.id)


async def thinking(desk: "Desk", wanted: str) -> None:
    levels: dict[str, ThinkingLevel | None] = {"default": None} | {level: level for level in get_args(ThinkingLevel)}
    keep = False
    if not wanted:
        now = desk.agent.model.thinking or "default"
        choices = Choices(Choice(name, name, "now" * (name == now)) for name in levels)
        choices.cursor = list(levels).index(now)
        if not (picked := await desk.ask(Picker("How much should the model think?", choices, extra_keys=_KEEP))):
            return
        wanted, keep = picked.value, picked.key in _KEEP
    if wanted not in levels:
        raise SmithError(f'There is no level "{wanted}". The levels are {", ".join(levels)}.')
    desk.agent.model.thinking = levels[wanted]
    desk.show_status()
    if keep:
        await asyncio.to_thread(save, desk.paths, thinking=levels[wanted])


async def _switch(desk: "Desk", chosen: Model) -> None:
    chosen.thinking = chosen.thinking or desk.agent.model.thinking
    await desk.assistant.use(chosen)
    desk.show_status()
    desk.conversation.emit(
        Notice(f"The model is now {chosen.id or 'the first one served'}, of {chosen.origin.provider}.")
    )


def _picker(desk: "Desk") -> Picker[Target]:
    registry, current = desk.assistant.registry, desk.agent.model
    seen: set[tuple[str, str]] = set()

    def choices_of(provider: str, models: Iterable[ModelInfo]) -> list[Choice[Target]]:
        new = [info for info in models if info.id and (provider, info.id) not in seen]
        seen.update((provider, info.id) for info in new)
        return [Choice((provider, info), info.id, _detail(provider, info, current)) for info in new]

    async def listed(provider: str) -> list[Choice[Target]]:
        try:
            return choices_of(provider, await registry.connect(provider).models())
        except SmithError as error:
            desk.app.notify(f"{provider} did not list its models. {error}")
            return []

    async def served() -> AsyncIterator[Sequence[Choice[Target]]]:
        """A provider that merely has a key in the environment is not contacted."""
        asked = {current.origin.provider, *registry.configured()} - {""}
        tasks = [asyncio.create_task(listed(provider)) for provider in asked]
        try:
            for listing in asyncio.as_completed(tasks):
                yield await listing
        finally:
            for task in tasks:
                task.cancel()

    choices = choices_of(current.origin.provider, [ModelInfo(current.id, current.window)])
    for provider in registry.hosted():
        choices += choices_of(provider, known_models(provider))
    choices.append(Choice(None, "Another provider…", "add a key or a local server"))
    everything = Choices(choices, typed=lambda text: Choice[Target](text, text, "use this id, or provider/id"))
    return Picker("Choose a model", everything, extra_keys=_KEEP, more=served())


def _detail(provider: str, info: ModelInfo, current: Model) -> str:
    size = f" · {info.context_window // 1000}k context" if info.context_window else ""
    return provider + size + " · now" * ((provider, info.id) == (current.origin.provider, current.id))
