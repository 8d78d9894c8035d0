"""/new, /resume, /name, /fork and /compact."""

import asyncio
import itertools
import time
from collections.abc import AsyncIterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from smith_tui.conversation import archive
from smith_tui.conversation.archive import Listing
from smith_tui.model.errors import SmithError
from smith_tui.model.events import Named, Notice
from smith_tui.model.messages import whole_characters
from smith_tui.ui.dialogs.choices import Choice, Choices
from smith_tui.ui.dialogs.picker import Picker
from smith_tui.ui.dialogs.question import Question

if TYPE_CHECKING:
    from smith_tui.ui.desk import Desk

_BATCH = 25
_UNITS = ((86400, "d"), (3600, "h"), (60, "min"))


async def new(desk: "Desk", arguments: str) -> None:
    desk.agent.require_rest()
    desk.assistant.open()
    desk.app.chat.welcome(["A new conversation", "/resume brings back an earlier one."])


async def resume(desk: "Desk", wanted: str) -> None:
    desk.agent.require_rest()
    path = await asyncio.to_thread(archive.find, desk.paths, wanted) if wanted else await _pick(desk)
    if path and path.stem != desk.conversation.id:
        desk.agent.require_rest()
        await desk.assistant.resume(await asyncio.to_thread(archive.open_saved, desk.paths, path))


async def name(desk: "Desk", text: str) -> None:
    text = text or await desk.ask(Question("Name this conversation", desk.conversation.name)) or ""
    if text := " ".join(whole_characters(text).split())[:200]:
        desk.conversation.emit(Named(text))
        desk.app.notify(f"Named: {text}")


async def fork(desk: "Desk", text: str) -> None:
    desk.agent.require_rest()
    conversation = desk.conversation
    if not conversation.turns:
        raise SmithError("There is nothing to fork yet.")
    original, title, entries = conversation.id, conversation.name, list(conversation.entries)
    desk.assistant.open(archive.Opened(await asyncio.to_thread(archive.fork, desk.paths, entries), entries))
    await name(desk, text or f"{title or conversation.turns[0][1].message.text[:60]} (fork)")
    conversation.emit(Notice(f"This is now a copy. The original is {original}."))


async def compact(desk: "Desk", focus: str) -> None:
    desk.agent.require_rest()
    desk.occupy(desk.agent.compactor.compact(focus))


async def _pick(desk: "Desk") -> Path | None:
    while picked := await desk.ask(
        Picker(
            "Conversations in this project",
            Choices[Listing]([]),
            verb="open",
            extra_keys={"ctrl+x": "delete"},
            preview=lambda listing: [f"› {text}" for text in listing.said],
            more=_saved(desk),
        )
    ):
        listing = picked.value
        if picked.key == "enter":
            return listing.path
        if listing.path.stem == desk.conversation.id:
            raise SmithError("That conversation is open. Leave it with /new first.")
        question = f"Delete this conversation for good?\n{listing.title}\nIts changes can then no longer be undone."
        sure = await desk.ask(Picker(question, Choices([Choice(False, "Keep it"), Choice(True, "Delete it")])))
        if sure and sure.value:
            await asyncio.to_thread(archive.delete, listing.path)
    return None


async def _saved(desk: "Desk") -> AsyncIterator[Sequence[Choice[Listing]]]:
    def choice(listing: Listing) -> Choice[Listing]:
        when = "open now" if listing.path.stem == desk.conversation.id else _age(listing.modified)
        return Choice(listing, listing.title, when, "\n".join([listing.path.stem, *listing.said]))

    choices = map(choice, archive.listings(desk.paths))
    while batch := await asyncio.to_thread(lambda: list(itertools.islice(choices, _BATCH))):
        yield batch


def _age(moment: float) -> str:
    seconds = time.time() - moment
    return next((f"{int(seconds // size)} {unit} ago" for size, unit in _UNITS if seconds >= size), "just now")
