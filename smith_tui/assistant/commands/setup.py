"""Choosing a provider: a hosted one and its key, a local server's URL, or the tour."""

import asyncio
from dataclasses import replace

from smith_tui.assistant.parts import Parts
from smith_tui.assistant.view import View
from smith_tui.model.choices import Choice, Choices
from smith_tui.model.errors import SmithError
from smith_tui.model.events import Notice
from smith_tui.model.paths import at_home
from smith_tui.model.requests import Endpoint
from smith_tui.providers.client import Client
from smith_tui.providers.presets import PRESETS
from smith_tui.settings.stored_keys import store_key
from smith_tui.settings.write import save

_ANY_SERVER = Endpoint("openai-chat", "openai-chat", "", local=True)
_WELCOME = "Welcome to Smith\nNo key was found in the environment. Choose where the model runs, or take the tour."


async def set_up(parts: Parts, view: View, first: bool) -> None:
    choices: list[Choice[Endpoint | None]] = [Choice(None, "Take the tour", "two minutes; no key, no network")] * first
    for preset in PRESETS:
        if preset.name != _ANY_SERVER.name:
            choices.append(
                Choice(preset, preset.name, "a local server's URL" if preset.local else "hosted; needs a key")
            )
    choices.append(Choice(_ANY_SERVER, "Another server", "any URL that speaks Chat Completions"))
    while picked := await view.pick(_WELCOME if first else "Choose a provider", Choices(choices)):
        if picked.value is None:
            return await view.run_screen_command("tour", "")
        if await (_add_server if picked.value.local else _add_key)(parts, view, picked.value):
            return None
    if first:
        parts.warn("No provider is set up yet. Choose one with /model.")
    return None


async def _add_key(parts: Parts, view: View, preset: Endpoint) -> bool:
    kept = at_home(parts.paths.config / "keys.json")
    about = f"It is kept in {kept}, which only you can read. Setting {preset.key_variables[0]} does the same."
    problem = ""
    while key := await view.ask_text(f"Paste your {preset.name} key\n{about}\n{problem}".strip(), secret=True):
        try:
            await asyncio.to_thread(store_key, parts.paths, preset.name, key)
        except SmithError as error:
            problem = str(error)
        else:
            await _adopt(parts, preset.name, "", "")
            return True
    return False


async def _add_server(parts: Parts, view: View, preset: Endpoint) -> bool:
    url, problem = preset.base_url, ""
    while url := (
        await view.ask_text(f"The server's URL\n{problem}".strip(), url, "http://localhost:8080") or ""
    ).strip():
        client = Client(replace(preset, base_url=url))
        view.show_activity("Asking the server for its models")
        try:
            models = await client.models()
        except SmithError as error:
            problem = str(error)
            continue
        finally:
            view.show_activity("")
            await client.close()
        ids = [info.id for info in models]
        if len(ids) > 1:
            picked = await view.pick("Choose a model", Choices(Choice(name, name) for name in ids))
            ids = [picked.value] if picked else []
        if ids:
            await _adopt(parts, preset.name, ids[0], url)
            return True
        problem = "" if models else "The server answered, but has no model. Load one, and try again."
    return False


async def _adopt(parts: Parts, provider: str, model: str, base_url: str) -> None:
    registry = parts.registry
    registry.settings = replace(
        registry.settings, provider=provider, model=model, base_url=base_url, context_window=None
    )
    chosen = registry.choose(provider, model)
    chosen.discover = chosen.discover or bool(base_url)
    await parts.use(chosen)
    try:
        await asyncio.to_thread(save, parts.paths, provider=provider, model=model or None, base_url=base_url or None)
    except SmithError as error:
        parts.warn(f"This choice holds only until Smith quits. {error}")
    else:
        path = at_home(parts.paths.config / "config.toml")
        parts.conversation.emit(Notice(f"Smith now uses {chosen.id}, of {provider}. That is saved in {path}."))
