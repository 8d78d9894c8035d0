"""Showing a dialog over a conversation, one at a time."""

import asyncio
from typing import TypeVar

from smith_tui.ui.conversation_view import ConversationView
from smith_tui.ui.dialogs.frame import Dialog

T = TypeVar("T")


async def show_dialog(view: ConversationView, dialog: Dialog[T]) -> T | None:
    """Cancelling closes the dialog."""
    async with view.one_dialog:
        answer: asyncio.Future[T | None] = asyncio.get_running_loop().create_future()
        await view.app.push_screen(dialog, lambda result: None if answer.done() else answer.set_result(result))
        try:
            return await answer
        finally:
            if answer.cancelled():
                dialog.leave()
            view.call_later(view.message_changed)
