"""`smith doctor`: check the settings, the key, the server, the model, the terminal, rg, the sandbox and drafts."""

import asyncio
import os
import platform
import shutil
from collections.abc import AsyncIterator, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

from smith_tui import __version__
from smith_tui.assistant.parts import Parts
from smith_tui.assistant.provider_registry import NO_PROVIDER
from smith_tui.model.errors import SmithError
from smith_tui.model.events import Notice
from smith_tui.model.requests import Endpoint
from smith_tui.plugins.drafts.diagnosis import diagnose as diagnose_drafts
from smith_tui.plugins.drafts.options import Options as DraftOptions
from smith_tui.plugins.sandbox import diagnose
from smith_tui.providers.addresses import roots, shown
from smith_tui.providers.advice import SMALL_WINDOW
from smith_tui.providers.credentials import find_key
from smith_tui.settings.load import load
from smith_tui.settings.paths import Paths
from smith_tui.settings.stored_keys import stored_keys
from smith_tui.ui.drawing.safe import visible

Finding = tuple[Literal["✓", "!", "✗"], str, str]


def examine(paths: Paths, flags: Mapping[str, Any]) -> int:
    """0 if Smith can work, 1 if the provider fails, 2 if the settings do."""

    async def report() -> int:
        status = 0
        async for mark, topic, words in _findings(paths, flags):
            print(f"{mark} {topic:9} {visible(words)}".replace("\n", "\n" + " " * 12), flush=True)
            status = status or (mark == "✗") * (2 if topic == "settings" else 1)
        return status

    print(f"Smith {__version__}, Python {platform.python_version()}, {platform.system()}")
    return asyncio.run(report())


async def _findings(paths: Paths, flags: Mapping[str, Any]) -> AsyncIterator[Finding]:
    parts = None
    notices: list[str] = []
    drafts: Mapping[str, Any] = {}
    try:
        loaded = load(paths, flags)
        drafts = loaded.settings.plugin.get("drafts", {})
        parts = Parts(loaded, paths, None)
        parts.conversation.listeners.append(lambda e: notices.append(e.text) if isinstance(e, Notice) else None)
        await parts.start(None, {})
        path = paths.config / "config.toml"
        yield "✓", "settings", str(path) if path.exists() else f"none yet; they would be in {path}"
        if loaded.untrusted:
            yield (
                "!",
                "project",
                "its own settings are not trusted, so only their deny rules count. Run smith here to review them.",
            )
        async for finding in _provider(parts):
            yield finding
        await parts.settled()
    except SmithError as error:
        yield "✗", "settings", str(error)
    finally:
        if parts:
            await parts.close()
    for notice in notices:
        yield "!", "note", notice
    for finding in _machine(paths, drafts):
        yield finding


async def _provider(parts: Parts) -> AsyncIterator[Finding]:
    if not parts.agent.model.origin.provider:
        yield "✗", "key", NO_PROVIDER
        return
    model = parts.agent.model
    name, topic = model.origin.provider, "key"
    source = parts.registry.providers()[name]
    try:
        if isinstance(source, Endpoint):
            key = await find_key(source, stored_keys(parts.paths).get(name, ""))
            yield "✓", "key", f"from {key.source}" if key.value else "none is set; a local server needs none"
        topic = "server"
        served = {info.id: info for info in await model.provider.models()}
        where = f" at {shown(roots(source)[0])}" if isinstance(source, Endpoint) else ""
        yield "✓", "server", f"{name}{where} lists {len(served)} model{'s' * (len(served) != 1)}"
        topic = "model"
        await model.prepare()
    except SmithError as error:
        yield "✗", topic, str(error)
        return
    window = model.window or (served[model.id].context_window if model.id in served else None)
    size = f"{window:,} tokens of context" if window else "context size unknown; --context-window states it"
    if model.id not in served:
        yield "!", "model", f"{model.id} is not in the server's list, which has {', '.join([*served][:5]) or 'nothing'}"
    elif window and window < SMALL_WINDOW:
        yield "!", "model", f"{model.id} has only {size}. Start the server with {SMALL_WINDOW:,} or more."
    else:
        yield "✓", "model", f"{model.id}, {size}"


def _machine(paths: Paths, drafts: Mapping[str, Any]) -> Iterator[Finding]:
    if not os.isatty(2) or os.environ.get("TERM", "dumb") == "dumb":
        yield "!", "terminal", "there is none here, so only smith -p works"
    else:
        columns, lines = os.get_terminal_size(2)
        term = os.environ["TERM"]
        colours = "true" if os.environ.get("COLORTERM") in ("truecolor", "24bit") else "256" if "256" in term else "16"
        is_small = columns < 80 or lines < 24
        yield (
            "!" if is_small else "✓",
            "terminal",
            f"{term}, {columns}x{lines}, {colours} colours" + is_small * "; 80x24 is the least",
        )
    rg = shutil.which("rg")
    yield ("✓", "rg", rg) if rg else ("!", "rg", "not found. Search works without it, more slowly; install ripgrep.")
    yield _sandbox(paths.folder)
    yield _drafts(paths, drafts)
    folder = next(parent for parent in (paths.data, *paths.data.parents) if parent.exists())
    if os.access(folder, os.W_OK):
        yield "✓", "storage", f"{paths.data}, {shutil.disk_usage(folder).free // 10**9} GB free"
    else:
        yield "!", "storage", f"{folder} cannot be written, so conversations and undo history are not kept"


def _sandbox(folder: Path) -> Finding:
    works, found = diagnose(folder)
    return "✓" if works else "!", "sandbox", found


def _drafts(paths: Paths, settings: Mapping[str, Any]) -> Finding:
    try:
        works, found = diagnose_drafts(paths.folder, paths.data, DraftOptions.read(settings, "[plugin.drafts]"))
    except SmithError as error:
        works, found = False, str(error)
    return "✓" if works else "!", "drafts", found
