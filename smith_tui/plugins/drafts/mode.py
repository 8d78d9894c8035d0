"""Draft mode: opening a conversation's draft, what the model is told of it, and how it asks for the network."""

import asyncio
import re
from collections.abc import Iterator
from dataclasses import replace

from smith_tui.api import Answer, Call, Command, Smith
from smith_tui.plugins.drafts.confinement import Access
from smith_tui.plugins.drafts.draft import Draft
from smith_tui.plugins.drafts.options import Options
from smith_tui.plugins.drafts.store import Drafts
from smith_tui.plugins.sandbox.leaving import argument, justification, why_leave

_WANTS_NETWORK = re.compile(r"\s*#\s*network\b", re.IGNORECASE)
"""A comment needs no tool of its own, so it works in every dialect, and switching modes keeps the prompt cache."""
_NO_NETWORK = re.compile(
    "Network is unreachable|Could not resolve|name resolution|Name or service not known|EAI_AGAIN|ENOTFOUND|ENETUNREACH"
)
_ASK_FOR_NETWORK = 'begin that command with the line "# network: REASON", which asks the user'
_BRIEFING = """\
You now work in a draft: a private view of the project, under the same paths. Your edits and commands run without \
approval and change only the draft. When you end your turn the user reviews all of it, and sees which commands ran \
after your last change, so run the tests last.
- Changes to .git and .smith never land, so leave commits, stashes and branches to the user. Ignored files that \
commands write, such as build output and installed packages, stay behind unless the user includes them.
- Commands can write only in the project and $TMPDIR, and cannot read credentials or denied files. A server that one \
starts answers later ones on localhost.
"""
_OVERLAY = "- Renaming a folder of the project can fail with EXDEV (Invalid cross-device link). `mv` gets round that.\n"
_COPY = "- Ignored files, such as installed packages, may be missing from the draft.\n"


class DraftMode:
    """The assistant drives this. It is no part of the public API."""

    def __init__(self, smith: Smith, key_variables: list[str], max_days: int) -> None:
        self._smith, self._max_days = smith, max_days
        self._options = Options.read(smith.settings, "[plugin.drafts]")
        self._drafts = Drafts(smith.data_folder, smith.folder, self._options)
        self._access = Access(smith, key_variables)
        self._said: set[str] = set()

    async def begin(self, title: str, conversation: str) -> Draft:
        await asyncio.to_thread(self._drafts.prune, self._max_days)
        draft = await asyncio.to_thread(self._drafts.create, title, conversation)
        try:
            return await self._opened(draft)
        except BaseException:
            await asyncio.shield(asyncio.to_thread(draft.remove))
            raise

    async def resume(self, id: str, conversation: str) -> Draft | None:
        def find() -> Draft | None:
            own = [each for each in self._drafts.listing() if each.id == id or each.conversation == conversation]
            return next(
                (each for each in sorted(own, key=lambda each: (each.id != id, -each.created)) if each.changes()), None
            )

        draft = await asyncio.to_thread(find)
        return draft and await self._opened(draft)

    async def pending(self) -> list[tuple[str, str, tuple[str, ...]]]:
        def rows() -> Iterator[tuple[str, str, tuple[str, ...]]]:
            for draft in self._drafts.listing():
                if draft.conversation and draft.state == "ready" and (found := draft.changes()):
                    names = (str(path.relative_to(draft.project)) for path in found.changes.paths)
                    yield draft.conversation, draft.title, (*names, *found.held_back)

        return await asyncio.to_thread(list, rows())

    def briefing(self, mechanism: str) -> str:
        network = "" if self._options.network else f"- They have no network. If one needs it, {_ASK_FOR_NETWORK}."
        return (_BRIEFING + (_COPY if mechanism == "copy" else _OVERLAY) + network).rstrip()

    async def _opened(self, draft: Draft) -> Draft:
        slow = asyncio.get_running_loop().call_later(1, self._smith.notify, "Preparing the draft…")
        try:
            await draft.open(self._access)
        finally:
            slow.cancel()
        if draft.notice and draft.notice not in self._said:
            self._said.add(draft.notice)
            self._smith.notify(draft.notice)
        return draft


def mind_the_network(smith: Smith, options: Options) -> None:
    def ask(call: Call) -> Command | None:
        command = call.action
        if not smith.draft or not isinstance(command, Command) or command.typed:
            return None
        if _WANTS_NETWORK.match(command.text) or why_leave(call) or argument(call, "allowed_domains"):
            return replace(
                command, network=True, warnings=tuple(dict.fromkeys((*justification(call), *command.warnings)))
            )
        return None

    def explain(call: Call, answer: Answer) -> Answer | None:
        command = call.action
        if smith.draft and isinstance(command, Command) and not command.network and _NO_NETWORK.search(answer.text):
            note = f"[Commands in a draft have no network. If this one needs it, {_ASK_FOR_NETWORK}.]"
            return replace(answer, text=f"{answer.text}\n\n{note}") if answer.is_error else None
        return None

    if not options.network:
        smith.before_call(ask)
        smith.after_call(explain)
