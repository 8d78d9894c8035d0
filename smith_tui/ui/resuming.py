"""Show a saved conversation, which need not wait for the agent to load."""

import asyncio
from typing import TYPE_CHECKING

from smith_tui.conversation import archive
from smith_tui.conversation.conversation import newest_branch

if TYPE_CHECKING:
    from smith_tui.ui.app import SmithApp


async def show_saved(app: "SmithApp", wanted: str) -> archive.Opened:
    opened = await asyncio.to_thread(archive.open_wanted, app.launch.paths, wanted)
    app.chat.load([entry.event for entry in newest_branch(opened.entries)])
    painted = asyncio.Event()
    app.chat.call_after_refresh(painted.set)
    await painted.wait()
    return opened
