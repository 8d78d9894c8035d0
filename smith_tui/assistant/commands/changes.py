"""/diff, /undo, /redo and /rewind."""

from collections.abc import Awaitable, Callable
from functools import partial

from smith_tui.assistant.parts import Parts
from smith_tui.assistant.view import View
from smith_tui.gate import feedback
from smith_tui.model.choices import Choice, Choices
from smith_tui.model.decisions import Decision
from smith_tui.model.errors import SmithError
from smith_tui.model.events import Landed, UserSaid
from smith_tui.model.messages import UserMessage
from smith_tui.workspace.limits import counted

_WHAT = (
    Choice("both", "Files and conversation", "you see the diff first"),
    Choice("conversation", "Conversation only", "the files stay as they are"),
    Choice("files", "Files only", "the model is told"),
)


async def diff(parts: Parts, view: View, scope: str) -> None:
    if scope not in ("", "all"):
        raise SmithError("Use /diff for the last turn that changed files, or /diff all for the whole conversation.")
    if not scope and parts.drafting.reopen():
        return
    turns = [turn for landed in _landings(parts) for turn in landed.turns]
    if not _landings(parts):
        raise SmithError("Nothing has changed in this conversation yet.")
    review = partial(parts.restorer.review, None if scope or not turns else turns[-1])
    (parts.work.run_concurrently if parts.agent.busy else parts.work.run_exclusive)(_sending_remarks(parts, review))


async def undo(parts: Parts, view: View, arguments: str) -> None:
    parts.work.run_exclusive(_sending_remarks(parts, parts.restorer.undo))


async def redo(parts: Parts, view: View, arguments: str) -> None:
    parts.work.run_exclusive(_sending_remarks(parts, parts.restorer.redo))


async def rewind(parts: Parts, view: View, arguments: str) -> None:
    parts.agent.require_rest()
    restorer, turns = parts.restorer, dict(parts.conversation.turns)
    if not turns:
        raise SmithError("There is no message to go back to yet.")
    touched: dict[int, set[str]] = {}
    for landed in _landings(parts):
        for turn in landed.turns:
            touched.setdefault(turn, set()).update(file.path for file in landed.files)
    choices = [
        Choice(turn, said.message.text[:400], counted(len(touched[turn]), "file") if touched.get(turn) else "")
        for turn, said in reversed(turns.items())
    ]
    if not (picked := await view.pick("Go back to just before which message?", Choices(choices))):
        return
    turn, what = picked.value, "conversation"
    if await restorer.has_changes_since(turn):
        if not (how := await view.pick("What should go back?", Choices(_WHAT))):
            return
        what = how.value

    async def go_back() -> None:
        if what == "conversation":
            await restorer.rewind_conversation(turn)
        else:
            await _sending_remarks(parts, partial(restorer.rewind, turn, conversation_too=what == "both"))
        if turn not in dict(parts.conversation.turns):
            view.offer(turns[turn].message.text)

    parts.work.run_exclusive(go_back())


async def _sending_remarks(parts: Parts, review: Callable[[], Awaitable[Decision]]) -> None:
    """Comments made in such a review become the user's next message."""
    if remarks := feedback.on_remarks(await review(), parts.paths.folder):
        parts.agent.send(
            UserSaid(UserMessage(remarks.replace("The user's comments:", "My comments on the changes:", 1)))
        )


def _landings(parts: Parts) -> list[Landed]:
    events = (entry.event for entry in parts.conversation.entries)
    return [
        event for event in events if isinstance(event, Landed) and event.files and event.cause in ("edit", "command")
    ]
