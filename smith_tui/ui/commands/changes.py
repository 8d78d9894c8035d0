"""/diff, /undo, /redo and /rewind."""

from collections.abc import Awaitable
from typing import TYPE_CHECKING

from smith_tui.gate import feedback
from smith_tui.model.decisions import Decision
from smith_tui.model.errors import SmithError
from smith_tui.model.events import Landed, UserSaid
from smith_tui.model.messages import UserMessage
from smith_tui.ui.dialogs.choices import Choice, Choices
from smith_tui.ui.dialogs.picker import Picker
from smith_tui.workspace.limits import counted

if TYPE_CHECKING:
    from smith_tui.ui.desk import Desk

_WHAT = (
    Choice("both", "Files and conversation", "you see the diff first"),
    Choice("conversation", "Conversation only", "the files stay as they are"),
    Choice("files", "Files only", "the model is told"),
)


async def diff(desk: "Desk", scope: str) -> None:
    if scope not in ("", "all"):
        raise SmithError("Use /diff for the last turn that changed files, or /diff all for the whole conversation.")
    turns = [turn for landed in _landings(desk) for turn in landed.turns]
    if not _landings(desk):
        raise SmithError("Nothing has changed in this conversation yet.")
    desk.agent.require_rest()
    desk.occupy(_sending_remarks(desk, desk.assistant.restorer.review(None if scope or not turns else turns[-1])))


async def undo(desk: "Desk", arguments: str) -> None:
    desk.agent.require_rest()
    desk.occupy(_sending_remarks(desk, desk.assistant.restorer.undo()))


async def redo(desk: "Desk", arguments: str) -> None:
    desk.agent.require_rest()
    desk.occupy(_sending_remarks(desk, desk.assistant.restorer.redo()))


async def rewind(desk: "Desk", arguments: str) -> None:
    desk.agent.require_rest()
    restorer, turns = desk.assistant.restorer, dict(desk.conversation.turns)
    if not turns:
        raise SmithError("There is no message to go back to yet.")
    touched: dict[int, set[str]] = {}
    for landed in _landings(desk):
        for turn in landed.turns:
            touched.setdefault(turn, set()).update(file.path for file in landed.files)
    choices = [
        Choice(turn, said.message.text[:400], counted(len(touched[turn]), "file") if touched.get(turn) else "")
        for turn, said in reversed(turns.items())
    ]
    if not (picked := await desk.ask(Picker("Go back to just before which message?", Choices(choices)))):
        return
    turn, what = picked.value, "conversation"
    if await restorer.has_changes_since(turn):
        if not (how := await desk.ask(Picker("What should go back?", Choices(_WHAT)))):
            return
        what = how.value

    async def go_back() -> None:
        if what == "conversation":
            await restorer.rewind_conversation(turn)
        else:
            await _sending_remarks(desk, restorer.rewind(turn, conversation_too=what == "both"))
        if turn not in dict(desk.conversation.turns) and desk.app.composer.is_blank():
            desk.app.composer.take(turns[turn].message.text)

    desk.occupy(go_back())


async def _sending_remarks(desk: "Desk", review: Awaitable[Decision]) -> None:
    """Comments made in such a review become the user's next message."""
    if remarks := feedback.on_remarks(await review, desk.paths.folder):
        desk.agent.send(
            UserSaid(UserMessage(remarks.replace("The user's comments:", "My comments on the changes:", 1)))
        )


def _landings(desk: "Desk") -> list[Landed]:
    events = (entry.event for entry in desk.conversation.entries)
    return [
        event for event in events if isinstance(event, Landed) and event.files and event.cause in ("edit", "command")
    ]
