"""Turns of edits and real commands through the real gate, with no model, and a user who approves everything."""

import asyncio
import subprocess
from dataclasses import replace

import pytest

from smith_tui.agent.edit_plan import EditPlan
from smith_tui.agent.tool_job import ToolJob
from smith_tui.conversation import archive
from smith_tui.conversation.conversation import Conversation
from smith_tui.conversation.log import Log
from smith_tui.gate.authorship import Watch
from smith_tui.gate.gate import Gate
from smith_tui.gate.job import CallContext
from smith_tui.gate.restoring import Restorer
from smith_tui.model.actions import Command
from smith_tui.model.changes import ChangeSet, FileChange, FileState
from smith_tui.model.decisions import Decision
from smith_tui.model.events import Landed, UserSaid
from smith_tui.model.messages import ToolCall, UserMessage
from smith_tui.permissions.permissions import Permissions
from smith_tui.settings.load import load
from smith_tui.settings.paths import Paths
from smith_tui.workspace.commit import recover
from smith_tui.workspace.disk import state_of
from smith_tui.workspace.history.history import History
from smith_tui.workspace.workspace import Workspace

MEGABYTE = 1_000_000
GIT_INIT = "git init -qb main . && git add -A && git commit -qm start"


def shell(folder, command, check=True):
    options = {"cwd": folder, "capture_output": True, "stdin": subprocess.DEVNULL}
    done = subprocess.run(["bash", "-c", command], text=True, errors="replace", **options)
    assert not (check and done.returncode), done.stderr
    return done.stdout


@pytest.fixture
async def open_turns(project, tmp_path, monkeypatch):
    """Makes `Turns` in the project, or in another folder, all with one store."""
    for name in ("AUTHOR_NAME", "AUTHOR_EMAIL", "COMMITTER_NAME", "COMMITTER_EMAIL"):
        monkeypatch.setenv(f"GIT_{name}", "test@example.com")
    opened = []

    def open_turns(folder=project, **limits):
        opened.append(Turns(folder, tmp_path / "data", **limits))
        return opened[-1]

    yield open_turns
    for each in opened:
        await each.close()


class Turns:
    def __init__(self, folder, data, max_bytes=100 * MEGABYTE, max_days=30, max_file_bytes=MEGABYTE):
        self.folder, self.paths = folder, replace(Paths.of(folder), data=data)
        self._limits = max_bytes, max_days, max_file_bytes
        self.events, self.proposals, self._calls = [], [], 0
        self.decide = lambda proposal: Decision(proposal.subject)
        self._open(Conversation(Log.new(self.paths.conversations, folder)))
        self.say()

    def _open(self, conversation):
        self.conversation = conversation
        conversation.listeners.append(self.events.append)
        self.history = History(self.folder, self.paths.history, *self._limits)
        permissions = Permissions(load(self.paths, {"mode": "auto"}).settings, self.paths, conversation)
        self.gate = Gate(permissions, self.history, self.paths, conversation, self)
        self.timeline = self.gate.timeline
        self.restorer = Restorer(self.gate, conversation)

    async def review(self, proposal):
        self.proposals.append(proposal)
        return self.decide(proposal)

    async def close(self):
        await self.timeline.close()
        await asyncio.to_thread(self.history._worker.shutdown)
        self.conversation.log.close()

    async def restart(self):
        """Forget everything but what is on disk."""
        await self.close()
        await self.resume()

    async def resume(self):
        """What a new Smith does. After a `kill`, it finds what was left."""
        recover(self.paths.journals)
        opened = archive.open_saved(self.paths, self.conversation.log.path)
        assert not opened.warnings
        self._open(Conversation(opened.log, opened.entries))
        return await self._recorded(self.timeline.recover())

    async def kill(self):
        """Nothing more is saved, whatever is under way."""
        await self.history.run(int)
        self.conversation.log.close()
        self.conversation.log.append = self.history.ledger._write = self.history._store.remember = lambda *_, **__: None
        self.conversation.listeners.clear()
        self.history.ledger._descriptor = None

    @property
    def entries(self):
        return self.conversation.entries

    @property
    def notices(self):
        return [event.text for event in self.events if event.type == "notice"]

    def say(self, text="go on"):
        self.conversation.emit(UserSaid(UserMessage(text)))
        return self.entries[-1].id

    async def edit(self, name, content):
        async def plan(*_):
            before = state_of(self.folder / name)
            data = content(before.data if before else b"") if callable(content) else content
            data = data.encode() if isinstance(data, str) else data
            after = None if data is None else FileState(data, before.mode if before else 0o644)
            return {job: ChangeSet.of(FileChange(self.folder / name, before, after))}

        job = self._job()
        return await self._recorded(self.gate.land(EditPlan(self.gate, await plan(), plan)))

    async def run(self, command, check=True):
        """All that was recorded meanwhile, as one event."""
        job = self._job()
        recorded = await self._recorded(self.gate.run(Command(command, self.folder), job))
        assert not (check and job.answer.is_error), job.answer.text
        return recorded

    def watching(self, command="a long command"):
        """A command runs for as long as this is open. The test does its work."""
        return self.timeline.watching(Watch(Command(command, self.folder), self._job().call.id))

    async def undo(self):
        return await self._proposed(self.restorer.undo())

    async def redo(self):
        return await self._proposed(self.restorer.redo())

    async def rewind(self, turn, conversation_too=False):
        return await self._proposed(self.restorer.rewind(turn, conversation_too))

    async def dropping(self, names, review):
        """Do one of the above, but drop these files in its review."""

        def drop(proposal):
            kept = [change for change in proposal.subject.changes if change.path.name not in names]
            return Decision(ChangeSet.of(*kept))

        approve, self.decide = self.decide, drop
        try:
            return await review
        finally:
            self.decide = approve

    async def revert(self, name):
        await self.dropping([name], self.restorer.review(None))

    def _job(self):
        self._calls += 1
        return ToolJob(
            ToolCall(f"call{self._calls}", "tool", "{}"),
            self.conversation,
            CallContext(Workspace(self.folder, self.folder)),
        )

    async def _proposed(self, work):
        count = len(self.proposals)
        await work
        return self.proposals[-1] if len(self.proposals) > count else None

    async def _recorded(self, work):
        count = len(self.entries)
        await work
        landed = [entry.event for entry in self.entries[count:] if isinstance(entry.event, Landed)]
        parts = ("files", "uncovered", "folders", "git")
        return Landed(cause="command", **{part: sum((getattr(one, part) for one in landed), ()) for part in parts})
