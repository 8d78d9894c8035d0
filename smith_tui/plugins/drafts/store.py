"""One project's drafts, each in a folder named by its id. All of it is blocking."""

import os
import time
from contextlib import suppress
from pathlib import Path

from smith_tui.api import SmithError
from smith_tui.plugins._confinement.scratch import remove
from smith_tui.plugins.drafts.draft import Draft
from smith_tui.plugins.drafts.options import Options
from smith_tui.plugins.drafts.record import NAME, Record, Saved

_DAY = 24 * 3600


class Drafts:
    def __init__(self, folder: Path, project: Path, options: Options, durable: bool = True) -> None:
        """The folders beside `folder` hold the drafts of other projects.

        Drafts that are not `durable` are quicker to close, but may not outlast a power cut.
        """
        self._durable = durable
        self._folder, self._project, self._options = folder.resolve(), project, options

    def create(self, title: str, conversation: str) -> Draft:
        """Nothing is mounted or copied until it is opened."""
        record = Record(title=title, conversation=conversation, project=str(self._project), created=time.time())
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            while (top := self._folder / os.urandom(3).hex()).exists():
                continue
            top.mkdir(mode=0o700)
            (saved := Saved(top, record, self._durable)).save()
        except OSError as error:
            raise SmithError(f"No draft can be made in {self._folder}: {error.strerror}.") from None
        return Draft(top, self._project, self._options, saved)

    def listing(self, discarded: bool = False) -> list[Draft]:
        """The pending ones, with or without changes, or the discarded ones. Oldest first; see also `problems`."""
        found = []
        for record in self._folder.glob(f"*/{NAME}"):
            with suppress(SmithError):
                found.append(self._load(record.parent))
        return sorted((each for each in found if bool(each.discarded) == discarded), key=lambda each: each.created)

    def problems(self) -> list[str]:
        """A sentence on each draft that `listing` leaves out: it is damaged, or its project has moved."""
        said = []
        for record in sorted(self._folder.glob(f"*/{NAME}")):
            try:
                Saved(record.parent)
            except SmithError as error:
                said.append(str(error))
        for top, stranded in self._stranded().items():
            if stranded.bases and not stranded.discarded:
                said.append(
                    f"Draft {top.name} is of {stranded.project}, which is gone. "
                    f"If that project is now here, `smith drafts show {top.name}` brings the draft along."
                )
        return said

    def find(self, id: str, discarded: bool = False) -> Draft:
        """By its id or the start of it. An empty id means the only one that holds changes, or the last discarded."""
        if not id:
            return self._last_discarded() if discarded else self._only()
        tops = [record.parent for record in self._folder.glob(f"*/{NAME}") if record.parent.name.startswith(id)]
        if len(tops) > 1:
            raise SmithError(f'"{id}" fits several drafts: {", ".join(sorted(top.name for top in tops))}.')
        if tops:
            return self._load(tops[0])
        for top in self._stranded():
            if top.name == id:
                return self._adopt(top)
        raise SmithError(f'There is no draft "{id}" of this project. `smith drafts` lists them.')

    def prune(self, max_days: int) -> None:
        """Remove those discarded longer ago than this, and idle ones with nothing to review. Pending work stays."""
        for top in self._folder.glob("*"):
            with suppress(SmithError, OSError):
                idle_days = (time.time() - top.stat().st_mtime) / _DAY
                if (top / NAME).exists():
                    if _has_expired(draft := self._load(top), idle_days, max_days):
                        draft.remove()
                elif idle_days > 1:  # a kill cut its making or its removal short
                    remove(top)

    def _load(self, top: Path) -> Draft:
        return Draft(top, self._project, self._options, Saved(top))

    def _only(self) -> Draft:
        found = [draft for draft in self.listing() if draft.changes()]
        if len(found) > 1:
            raise SmithError(f"There are several drafts, so name one: {', '.join(draft.id for draft in found)}.")
        if not found:
            raise SmithError(" ".join(["No draft of this project holds changes.", *self.problems()]))
        return found[0]

    def _last_discarded(self) -> Draft:
        if not (found := self.listing(discarded=True)):
            raise SmithError("This project has no discarded draft.")
        return max(found, key=lambda draft: draft.discarded or 0)

    def _stranded(self) -> dict[Path, Record]:
        found = {}
        for path in self._folder.parent.glob(f"*/*/{NAME}"):
            with suppress(SmithError):
                if path.parent.parent != self._folder and not os.path.isdir(
                    (record := Saved(path.parent).record).project
                ):
                    found[path.parent] = record
        return found

    def _adopt(self, top: Path) -> Draft:
        if self._load(top).state == "working":
            raise SmithError(f"Draft {top.name} is still open in a Smith at the project's old place. Quit that first.")
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            saved = Saved(top := top.rename(self._folder / top.name))
            saved.record.project = str(self._project)
            saved.save()
        except OSError as error:
            raise SmithError(f"Draft {top.name} cannot be moved to {self._folder}: {error.strerror}.") from None
        return self._load(top)


def _has_expired(draft: Draft, idle_days: float, max_days: int) -> bool:
    if draft.discarded:
        return time.time() - draft.discarded > max_days * _DAY
    if idle_days < 1 or draft.state != "ready" or (held := draft.changes()):
        return False
    return idle_days > max_days or not (held.ignored or held.touched_git)
