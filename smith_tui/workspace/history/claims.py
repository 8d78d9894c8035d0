"""Changes that someone has recorded already, and what is left of a difference once they are taken out."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from smith_tui.model.changes import FileRecord, FolderRecord, StoredState
from smith_tui.model.events import Landed


class Claims:
    def __init__(self, own: Sequence[Landed] = (), others: Sequence[Landed] = ()) -> None:
        """Each is oldest first. Another Smith's changes are not in step with the looks: they may reach past either."""
        landings = [*own, *others]
        self.own_paths = {record.path for landed in own for record in landed.files}
        self.files: dict[str, list[FileRecord]] = defaultdict(list)
        for record in (record for landed in landings for record in landed.files):
            self.files[record.path].append(record)
        self.git = {record for landed in landings for record in landed.git}
        self._folders = {record.path: record for landed in landings for record in landed.folders}

    def rest_of(self, found: FileRecord) -> list[FileRecord]:
        """The steps from `before` to `after` that no claim accounts for."""
        rest, state, claims = [], found.before, list(self.files.get(found.path, ()))
        if found.path not in self.own_paths:
            while any(claim.after == state for claim in claims) and claims[0].before != state:
                del claims[0]
            while any(claim.before == found.after for claim in claims) and claims[-1].after != found.after:
                del claims[-1]
        for claim in claims:
            if not _same(claim.before, state):
                rest.append(replace(found, before=state, after=claim.before))
            state = claim.after
        if claims and _same(state, found.after):
            return rest
        return [*rest, replace(found, before=state)]

    def covers(self, found: FolderRecord) -> bool:
        claim = self._folders.get(found.path)
        return claim is not None and (claim.after == found.after or claim.before is found.before is None)


def _same(one: StoredState | None, other: StoredState | None) -> bool:
    """Content that was too large to look at is taken to be what the claim says."""
    return one == other or bool(one and other and not (one.digest and other.digest))
