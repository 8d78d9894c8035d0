"""The gate: the only place that commits changes and runs commands, and only once they are allowed."""

import asyncio
import contextlib
import copy
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, TypeVar

from smith_tui.agent import feedback
from smith_tui.agent.conversation import Conversation
from smith_tui.agent.job import Job
from smith_tui.agent.permissions import Permissions, Ruling
from smith_tui.agent.rehearsal import rehearse
from smith_tui.model.actions import Answer, Command, ExternalCall, Progress
from smith_tui.model.changes import ChangeSet, FileChange, FileRecord
from smith_tui.model.decisions import Comment, Decision, Proposal, Read, Reviewer, Subject
from smith_tui.model.errors import SmithError, ToolError
from smith_tui.model.events import Landed, Notice
from smith_tui.model.frozen import frozen
from smith_tui.model.paths import shorten
from smith_tui.settings.places import Places
from smith_tui.workspace import shell, watcher
from smith_tui.workspace.commit import Stale, commit
from smith_tui.workspace.history.history import History, Mark

T = TypeVar("T")
_UNASKED_TRIES = 3
_STOPPED_CALL = "The user stopped this call while it ran. It may have had an effect."


class Refused(ToolError):
    """A rule or the mode forbids it, or nobody is there to ask."""


@frozen
class Landing:
    """How a review of changes ended."""

    decision: Decision
    committed: ChangeSet
    records: tuple[FileRecord, ...] = ()


class Gate:
    def __init__(self, permissions: Permissions, history: History, places: Places, conversation: Conversation) -> None:
        self.permissions = permissions
        self.history = history
        self.reviewer: Reviewer | None = None
        """Without one, whatever would ask is refused."""
        self.places = places
        self._conversation = conversation
        self.views: dict[str, Callable[[bytes], str]] = {}
        """By suffix: ways to make a file readable in a review."""
        self._one_review = asyncio.Lock()
        self._scratch: Path | None = None

    def within(self, folder: Path) -> "Gate":
        """This gate, for an agent that works in a copy of the project. Changes to the copy are not the user's."""
        gate = copy.copy(self)
        gate.places, gate._scratch = replace(self.places, folder=folder), folder
        gate.permissions = self.permissions.within(folder)
        return gate

    def rule_on(self, subject: Subject, job: Job) -> Ruling:
        """Raises Refused rather than return a ruling that leads nowhere."""
        ruling = self.permissions.rule_on(subject, read_only=bool(job.source and job.source.read_only))
        if ruling.kind == "refuse":
            raise Refused(f"Refused: {ruling.why}. Do not try to reach the same end another way.")
        if ruling.kind == "ask" and self.reviewer is None:
            raise Refused(f"Refused: this needs the user's approval ({ruling.why}), and nobody is there to ask.")
        return ruling

    def proposal(self, subject: Subject, why: str, job: Job, warnings: Sequence[str] = ()) -> Proposal:
        rules = self.permissions.rules.suggest(subject) if why else ()
        return Proposal(
            subject, why, warnings=tuple(warnings), rules=rules, source=job.source.label if job.source else ""
        )

    async def permit_read(self, path: Path, job: Job) -> None:
        decision = await self._decide(Read(path), job)
        if decision is None:
            return
        if decision.approved is None:
            raise Refused(feedback.on_rejection(decision, f"reading {path}", self.places.folder))
        job.feedback = feedback.on_remarks(decision, self.places.folder)
        if path.is_file():  # the next page of it need not ask again
            self.permissions.readable.append(path.resolve())

    async def call(self, action: ExternalCall, job: Job) -> Answer | ChangeSet | ExternalCall | None:
        """None if the user rejected it."""
        if decision := await self._decide(action, job):
            if decision.approved is None:
                job.reject(feedback.on_rejection(decision, "this call, so it was not made", self.places.folder))
                return None
            job.feedback = feedback.on_remarks(decision, self.places.folder)
        async with self.tracking(job) if action.ask else contextlib.nullcontext():
            job.settle(Answer(_STOPPED_CALL, is_error=True), "stopped")
            return await action.run(job.progress)

    async def run(self, command: Command, job: Job) -> None:
        if command.rehearse and command.rehearse_first:
            return await rehearse(self, command, job, self.rule_on(command, job).why)
        if decision := await self._decide(command, job):
            if not isinstance(decision.approved, Command):
                return job.reject(
                    feedback.on_rejection(decision, "this command, so it was not run", self.places.folder)
                )
            job.feedback = feedback.on_remarks(decision, self.places.folder)
            if decision.approved.text != command.text:
                command = replace(command, text=decision.approved.text)
                self.rule_on(command, job)  # a deny rule holds for the user's rewording too
                job.subject = command.text
                job.feedback = f"The user edited the command. What ran:\n{command.text}\n{job.feedback}".strip()
            if decision.rehearse and command.rehearse:
                return await rehearse(self, command, job, "you asked for a rehearsal")
        async with self.tracking(job):
            job.settle(Answer("The user stopped this command while it ran.", is_error=True), "stopped")
            try:
                job.settle(await (command.runner or self.execute)(command, job.progress))
            except shell.Stopped as stopped:
                job.settle(stopped.answer, "stopped")
                raise
        return None

    async def execute(self, command: Command, progress: Progress) -> Answer:
        return await shell.run(command, progress, self.places.output, command.wrap)

    @contextlib.asynccontextmanager
    async def tracking(self, job: Job | None) -> AsyncIterator[None]:
        """Record what changes in the project meanwhile, for undo."""
        if job and not job.ended and not self.history.ready:
            job.show("preparing")
        mark = await self.history.begin(self._conversation.id)
        for limit in self.history.unsaid_limits():
            self._conversation.emit(Notice(limit, "warning"))
        if job and not job.ended:
            job.show("running")
        try:
            yield
        finally:
            await uninterrupted(self._record(mark, job))

    async def recover(self) -> None:
        """Record what a command changed, if this conversation was cut off in the middle of one."""
        edits = [
            (entry.at, file)
            for entry in self._conversation.entries
            if isinstance(entry.event, Landed) and entry.event.cause == "edit"
            for file in entry.event.files
        ]
        tracked = await self.history.recover(self._conversation.id, edits)
        self.record(tracked.files, None, command=True, uncovered=tracked.uncovered)

    async def consult(self, proposal: Proposal) -> Decision:
        """Ask about something that the gate will not itself carry out."""
        async with self._one_review:
            return await self._ask(proposal) if self.reviewer else Decision(None)

    async def land(
        self,
        propose: Callable[[Sequence[Path]], Awaitable[Proposal | None]],
        report: Callable[[Landing], Awaitable[None]],
        write: Callable[[ChangeSet, Path], None] = commit,
    ) -> None:
        """Review changes if their proposal says why, and commit what is approved.

        `propose` is called again, with the paths, whenever files change on disk first; None gives up.
        `report` is called once with the outcome, and Esc cannot come between a commit and its report.
        """
        stale: Sequence[Path] = ()
        comments: tuple[Comment, ...] = ()
        asked, no_undo, tries = False, "", 0
        while proposal := await propose(stale):
            shown = proposal.subject
            assert isinstance(shown, ChangeSet)
            warnings = [f"{self.names(stale)} changed on disk, so this was planned again."] if stale else []
            warnings += [*filter(None, [no_undo]), *proposal.warnings]
            proposal = replace(proposal, warnings=tuple(warnings), revised=asked)
            try:
                decision = Decision(shown)
                if self.reviewer and (asked := asked or bool(proposal.why or no_undo)):
                    proposal = replace(proposal, views=await asyncio.to_thread(self._views_of, shown))
                    decision = await self._ask_watching(proposal, shown.reversed() if proposal.landed else shown)
                comments = tuple(dict.fromkeys((*comments, *decision.comments)))
                changes = _to_commit(shown, decision, proposal.landed)
                try:
                    records = await asyncio.to_thread(self.history.keep, changes)
                except SmithError as error:
                    warned, no_undo, stale = no_undo, f"This change cannot be undone. {error}", ()
                    if self.reviewer and not warned:
                        continue
                    self._conversation.emit(Notice(no_undo, "warning"))
                    records = await asyncio.to_thread(self.history.describe, changes)
                await uninterrupted(
                    self._commit(Landing(replace(decision, comments=comments), changes, records), report, write)
                )
                return
            except Stale as error:
                stale, tries = error.paths, tries + (not asked)
                if tries >= _UNASKED_TRIES:
                    raise ToolError(f"{self.names(stale)} keeps changing on disk, so nothing was written.") from None

    def record(
        self, files: Sequence[FileRecord], job: Job | None, command: bool, uncovered: Sequence[str] = ()
    ) -> None:
        """Put what changed into the main conversation, whichever agent did it."""
        files = [file for file in files if not (self._scratch and Path(file.path).is_relative_to(self._scratch))]
        if files or uncovered:
            turns = tuple(turn for turn, _ in self._conversation.turns[-1:])
            call_id = "" if job is None else job.source.call_id if job.source else job.call.id
            cause: Literal["command", "edit"] = "command" if command else "edit"
            self._conversation.emit(Landed(tuple(files), cause, turns, call_id, tuple(uncovered)))

    async def _record(self, mark: Mark, job: Job | None) -> None:
        tracked = await self.history.end(mark)
        self.record(tracked.files, job, command=True, uncovered=tracked.uncovered)

    def _views_of(self, changes: ChangeSet) -> dict[Path, tuple[str, str]]:
        views: dict[Path, tuple[str, str]] = {}
        for change in changes.changes:
            if render := self.views.get(change.path.suffix):
                with contextlib.suppress(Exception):  # the bytes themselves are shown instead
                    before, after = (render(state.data) if state else "" for state in (change.before, change.after))
                    views |= {change.path: (before, after)} if before != after else {}
        return views

    async def _commit(
        self, landing: Landing, report: Callable[[Landing], Awaitable[None]], write: Callable[[ChangeSet, Path], None]
    ) -> None:
        if landing.committed.changes:
            await asyncio.to_thread(write, landing.committed, self.places.journals)
        await report(landing)

    async def _decide(self, subject: Subject, job: Job) -> Decision | None:
        """None where it need not ask."""
        if self.rule_on(subject, job).kind == "run":
            return None
        job.show("reviewing")
        async with self._one_review:
            ruling = self.rule_on(subject, job)  # the review before this one may have added a rule
            decision = None
            if ruling.kind == "ask":
                decision = await self._ask(self._question(subject, ruling.why, job))
        job.show("running")
        return decision

    def _question(self, subject: Subject, why: str, job: Job) -> Proposal:
        if not isinstance(subject, Command):
            return self.proposal(subject, why, job)
        proposal = self.proposal(subject, why, job, (*subject.warnings, *self.history.limits()))
        return replace(proposal, rehearsable=bool(subject.rehearse), rules=() if subject.ask else proposal.rules)

    async def _ask(self, proposal: Proposal) -> Decision:
        assert self.reviewer
        decision = await self.reviewer.review(proposal)
        if decision.grant:
            try:
                self.permissions.grant(decision.grant)
            except SmithError as error:
                self._conversation.emit(Notice(f"The rule was not kept. {error}", "warning"))
        return decision

    async def _ask_watching(self, proposal: Proposal, on_disk: ChangeSet) -> Decision:
        """Raises Stale, and withdraws the proposal, if one of its files changes first."""
        async with self._one_review:
            asking = asyncio.create_task(self._ask(proposal))
            watching = asyncio.create_task(watcher.changed(on_disk))
            try:
                await asyncio.wait([asking, watching], return_when=asyncio.FIRST_COMPLETED)
                if not asking.done() and not watching.exception():
                    raise Stale(watching.result())
                return await asking
            finally:
                watching.cancel()
                asking.cancel()
                await asyncio.wait([asking])

    def names(self, paths: Sequence[Path]) -> str:
        more = f" and {len(paths) - 3} more" if len(paths) > 3 else ""
        return ", ".join(shorten(path, self.places.folder) for path in paths[:3]) + more


def _to_commit(shown: ChangeSet, decision: Decision, landed: bool) -> ChangeSet:
    """For changes that are already on disk, that is the way from there to what the user kept."""
    if not isinstance(decision.approved, ChangeSet):
        return ChangeSet(())
    kept: Sequence[FileChange] = decision.approved.changes
    return ChangeSet.chain([*shown.reversed().changes, *kept]) if landed else decision.approved


async def uninterrupted(work: Coroutine[Any, Any, T]) -> T:
    """Let `work` finish even if the caller is cancelled, and only then pass the cancellation on."""
    task = asyncio.create_task(work)
    cancelled = None
    while not task.done():
        try:
            await asyncio.wait([task])
        except asyncio.CancelledError as error:
            cancelled = error
    if cancelled:
        task.exception()  # the turn is over, so a failure has nobody left to tell
        raise cancelled
    return task.result()
