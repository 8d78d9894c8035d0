"""An isolated agent's draft: what of it comes back, and what becomes of the rest."""

import asyncio
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from smith_tui.api import ChangeSet, FileChange, FileState, Smith, SmithError, counted
from smith_tui.plugins.drafts import files
from smith_tui.plugins.drafts.draft import Draft

_NO_COMMITS = "Changes to .git do not land: no commit or branch of its is in the project."
_MAX_NAMED = 10


class Isolation:
    def __init__(self, smith: Smith, draft: Draft) -> None:
        self._smith, self.draft = smith, draft
        self._inherited: dict[str, files.State] = {}
        """What the draft of the agent that started this one had changed."""
        self._offered: list[str] = []
        self._holds_more = False

    @classmethod
    async def open(cls, smith: Smith, title: str) -> "Isolation":
        draft = await smith.open_draft(title)
        assert isinstance(draft, Draft)
        return cls(smith, draft)

    async def inherit(self) -> None:
        """An agent that is started from a draft must find what has been done there."""

        def bring(folder: Path, names: Collection[str]) -> None:
            for name in sorted(names, key=lambda name: files.read(folder, name) is not None):
                files.mirror(folder, self.draft.folder, name)
                self._inherited[name] = files.read(self.draft.folder, name)
            self.draft.note_changes(names)

        if outer := self._smith.draft:
            try:
                await asyncio.to_thread(bring, outer.on_disk(self.draft.project), outer.files)
            except OSError as error:
                raise SmithError(f"The agent's draft cannot be filled: {error.strerror}.") from None

    async def outcome(self) -> tuple[ChangeSet, list[str]]:
        """What can land, and sentences on the rest. The draft is closed."""
        await self.draft.close()
        found = await asyncio.to_thread(self.draft.changes)
        changes = {self._name(change.path): change for change in found.changes.changes}
        for name, before in self._inherited.items():
            changes.pop(name, None)
            after = await asyncio.to_thread(self.draft.read, name)
            if before != after and isinstance(before, FileState | None) and isinstance(after, FileState | None):
                changes[name] = FileChange(self.draft.project / name, before, after)
        held_back = {name: why for name, why in found.held_back.items() if name not in self._inherited}
        if self._smith.why_refused(ChangeSet(tuple(changes.values()))):
            held_back |= {name: why for name in changes if (why := self._refusal(changes[name]))}
        self._offered, self._holds_more = [name for name in changes if name not in held_back], bool(held_back)
        paths = {changes[name].path for name in self._offered}
        landing = (changes[name] for name in self._offered)
        notes = [f"{name} did not land: {why}." for name, why in held_back.items()]
        notes[_MAX_NAMED:] = [f"Nor did {counted(len(notes) - _MAX_NAMED, 'more file')}."] * (len(notes) > _MAX_NAMED)
        notes += [f"That work stays in draft {self.draft.id}."] * bool(held_back)
        if conflicts := [name for name in found.conflicts if name in self._offered]:
            notes.append(f"{_some(conflicts)} also changed in the project. Look for conflict markers.")
        notes += [f"Ignored files that its commands wrote do not land: {_some(found.ignored)}."] * bool(found.ignored)
        notes += [*found.warnings, *[_NO_COMMITS] * found.touched_git]
        return ChangeSet(tuple(it if it.moved_from in paths else replace(it, moved_from=None) for it in landing)), notes

    async def landed(self) -> None:
        """All that `outcome` offered has been decided on."""
        with suppress(SmithError):
            if self._holds_more:
                await asyncio.to_thread(self.draft.settle, [*self._offered, *self._inherited])
                self._say_pending()
            else:
                await asyncio.to_thread(self.draft.remove)

    async def rejected(self) -> None:
        with suppress(SmithError):
            await asyncio.to_thread(self.draft.discard)
            self._smith.notify(f"Discarded the agent's draft. smith drafts restore {self.draft.id} brings it back.")

    async def interrupted(self) -> None:
        """Nobody decided on its work, so that stays pending."""

        def holds_work() -> bool:
            found = self.draft.changes()
            names = {*map(self._name, found.changes.paths), *found.held_back}
            if any(name not in self._inherited or self.draft.read(name) != self._inherited[name] for name in names):
                return True
            self.draft.remove()
            return False

        await self.draft.close()
        with suppress(SmithError):
            if not await asyncio.to_thread(holds_work):
                return
        self._say_pending()
        self._smith.tell(f'Nothing of the agent "{self.draft.title}" landed. It is kept in draft {self.draft.id}.')

    def _say_pending(self) -> None:
        id = self.draft.id
        self._smith.notify(
            f'What the agent "{self.draft.title}" did not land is kept in draft {id}. '
            f"See it with smith drafts show {id}, and then apply or drop it."
        )

    def _refusal(self, change: FileChange) -> str:
        return self._smith.why_refused(ChangeSet.of(replace(change, moved_from=None)))

    def _name(self, path: Path) -> str:
        return str(path.relative_to(self.draft.project))


def _some(names: Collection[str]) -> str:
    more = f" and {len(names) - _MAX_NAMED:,} more" if len(names) > _MAX_NAMED else ""
    return ", ".join(list(names)[:_MAX_NAMED]) + more
