"""Turns of edits and real commands, logged as the gate logs them, with no model and no review."""

import subprocess

import pytest

from smith_tui.agent import log, undo
from smith_tui.agent.serial import to_line
from smith_tui.model.changes import ChangeSet, FileChange, FileState
from smith_tui.model.events import Entry, Landed, UserSaid
from smith_tui.model.messages import UserMessage
from smith_tui.workspace.commit import commit, restore
from smith_tui.workspace.disk import state_of
from smith_tui.workspace.history.history import History

MEGABYTE = 2**20
GIT_INIT = "git init -q . && git add -A && git -c user.name=t -c user.email=t@example.com commit -qm start"


def shell(folder, command, check=True):
    subprocess.run(["bash", "-c", command], cwd=folder, check=check, capture_output=True, stdin=subprocess.DEVNULL)


@pytest.fixture
def open_turns(project, tmp_path):
    """Makes `Turns` in the project, or in another folder, all with one store."""
    opened = []

    def open_turns(folder=project, **limits):
        opened.append(Turns(folder, tmp_path / "data", **limits))
        return opened[-1]

    yield open_turns
    for each in opened:
        each.history.close()


class Turns:
    def __init__(self, folder, data, max_bytes=100 * MEGABYTE, max_days=30, max_file_bytes=MEGABYTE):
        self.folder, self.journals = folder, data / "journals"
        self._arguments = (folder, data / "history", max_bytes, max_days, max_file_bytes)
        self.history = History(*self._arguments)
        self.entries = []
        self.say()

    def restart(self):
        """Forget everything but what is on disk."""
        self.history.close()
        saved = self.journals.parent / "conversation.jsonl"
        saved.parent.mkdir(exist_ok=True)
        saved.write_bytes(b"".join(map(to_line, self.entries)))
        self.entries, damaged = log.read(saved)
        assert not damaged
        self.history = History(*self._arguments)

    def say(self):
        self.turn = self._log(UserSaid(UserMessage("go on")))
        return self.turn

    def edit(self, name, content):
        before = state_of(self.folder / name)
        data = content.encode() if isinstance(content, str) else content
        after = None if data is None else FileState(data, before.mode if before else 0o644)
        changes = ChangeSet.of(FileChange(self.folder / name, before, after))
        records = self.history.keep(changes)
        commit(changes, self.journals)
        self._log(Landed(records, "edit", (self.turn,)))

    async def run(self, command, check=True):
        mark = await self.history.begin()
        shell(self.folder, command, check)
        tracked = await self.history.end(mark)
        if tracked.files or tracked.uncovered:
            self._log(Landed(tracked.files, "command", (self.turn,), uncovered=tracked.uncovered))
        return tracked

    def undo(self):
        return self.land(undo.plan_undo(self.entries, self.history), "undo")

    def redo(self):
        return self.land(undo.plan_redo(self.entries, self.history), "redo")

    def rewind(self, turn):
        return self.land(undo.plan_rewind(self.entries, self.history, turn), "undo")

    def revert(self, name):
        """Drop every hunk of one file in /diff."""
        restoration = undo.plan_diff(self.entries, self.history, None)
        dropped = [change.reversed() for change in restoration.changes.changes if change.path == self.folder / name]
        return self.land(restoration, "revert", ChangeSet.of(*dropped))

    def land(self, restoration, cause, changes=None):
        changes = changes or restoration.changes
        records = self.history.keep(changes)
        restore(changes, self.journals, restoration.made)
        self._log(Landed(records, cause, restoration.turns))
        return restoration

    def _log(self, event):
        self.entries.append(Entry(len(self.entries) + 1, len(self.entries) or None, 0, event))
        return len(self.entries)
