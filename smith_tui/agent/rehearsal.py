"""Trying a command where it can change nothing, and landing what it would have changed."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from smith_tui.agent import feedback
from smith_tui.agent.job import Job
from smith_tui.model.actions import Answer, Command
from smith_tui.model.decisions import Proposal
from smith_tui.model.errors import ToolError
from smith_tui.workspace.commit import restore

if TYPE_CHECKING:
    from smith_tui.agent.gate import Gate, Landing

_NO_TRACE = "this command after a rehearsal, so none of its changes landed"
_CHANGES_GIT = "It changes .git, which a rehearsal cannot keep, so the rehearsal was thrown away."


async def rehearse(gate: "Gate", command: Command, job: Job, why: str) -> None:
    """With a `why`, the user is asked even if no file would change: the output itself has yet to be allowed."""
    assert command.rehearse
    job.show("running")
    job.settle(Answer("The user stopped a rehearsal of this command. Nothing was changed.", is_error=True), "stopped")
    trial = await command.rehearse(command, job.progress)
    if trial.changes_git:
        job.progress(f"\n[{_CHANGES_GIT}]\n")
        if trial.changes.changes:
            why = why or gate.rule_on(trial.changes, job).why
        ask = "it would run for real, since a change to .git cannot be rehearsed" if why else ""
        return await gate.run(replace(command, rehearse=None, ask=ask, warnings=(_CHANGES_GIT, *command.warnings)), job)
    folder = gate.places.folder

    async def propose(stale: Sequence[Path]) -> Proposal:
        if stale:
            raise ToolError(
                f"{gate.names(stale)} changed on disk after the rehearsal, so nothing landed. Run it again."
            )
        asking = why
        if trial.changes.changes:
            asking = gate.rule_on(trial.changes, job).why or why
        if asking:
            job.show("reviewing")
        proposal = gate.proposal(trial.changes, asking, job, trial.warnings)
        return replace(proposal, title="Rehearsal", rules=(), output=f"$ {command.text}\n{trial.answer.text}")

    async def report(landing: "Landing") -> None:
        decision = landing.decision
        if decision.approved is None:
            job.reject("\n".join(filter(None, [job.feedback, feedback.on_rejection(decision, _NO_TRACE, folder)])))
            return
        landed = {change.path: change for change in landing.committed.changes}

        def shaping() -> list[str]:
            changes = trial.changes.changes
            return [
                feedback.on_shaping(each, landed.get(each.path), each.path in decision.edited, folder)
                for each in changes
            ]

        notes = [*await asyncio.to_thread(shaping), *trial.warnings, feedback.on_remarks(decision, folder)]
        job.feedback = "\n".join(filter(None, [job.feedback, *notes]))
        job.settle(trial.answer)
        if landing.records:
            gate.record(landing.records, job, command=True)

    return await gate.land(propose, report, partial(restore, made=trial.removed_folders))
