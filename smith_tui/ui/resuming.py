"""Show a saved conversation, which need not wait for the agent to load."""

import asyncio

from smith_tui.conversation import archive
from smith_tui.conversation.conversation import newest_branch
from smith_tui.ui.conversation_view import ConversationView


async def show_saved(view: ConversationView, wanted: str) -> archive.Opened:
    opened = await asyncio.to_thread(archive.open_wanted, view.paths, wanted)
    view.chat.load([entry.event for entry in newest_branch(opened.entries)])
    painted = asyncio.Event()
    view.chat.call_after_refresh(painted.set)
    await painted.wait()
    return opened
