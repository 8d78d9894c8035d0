"""Running one subagent, and bringing back what it did."""

import asyncio
import contextlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from smith_tui.api import Answer, Call, ChangeSet, Event, ExternalCall, Progress, Smith, SmithError, ToolError, counted
from smith_tui.plugins.subagents.copy import isolated_copy
from smith_tui.plugins.subagents.kinds import Kind

_SYSTEM = "Another agent gave you this task, and sees only your last message. Make that a full report."
_IN_COPY = "You work in a copy without .git. Only changes to files are brought back, so do not commit."
_NO_COMMITS = "[It made a git repository in its copy. That is gone: no commit or branch of its is in the project.]"


@dataclass(frozen=True)
class Errand:
    label: str
    prompt: str
    kind: str
    isolated: bool
    folder: Path


class Runner:
    def __init__(self, smith: Smith, kinds: Mapping[str, Kind], at_once: int) -> None:
        self._smith, self._kinds = smith, kinds
        self._room = asyncio.Semaphore(at_once)
        self._answers: dict[int, tuple[object, Answer]] = {}
        """Of agents whose changes are in review, by the identity of their call's arguments."""

    def plan(self, errand: Errand, arguments: object) -> ExternalCall:
        name = errand.kind.lower().removesuffix("-purpose") or "general"
        if not (kind := self._kinds.get(name)):
            raise ToolError(f'There is no type of agent "{errand.kind}". The types are {", ".join(self._kinds)}.')
        return ExternalCall("agent", partial(self._run, errand, kind, arguments), kind.name, ask=False)

    def add_answer(self, call: Call, result: Answer) -> Answer | None:
        if not (kept := self._answers.pop(id(call.arguments), None)):
            return None
        text = "\n\n".join(filter(None, [kept[1].text, result.text]))
        return replace(result, text=text, summary=", ".join(filter(None, [kept[1].summary, result.summary])))

    def hear(self, event: Event) -> None:
        if event.type == "turn_ended":
            self._answers.clear()

    async def _run(self, errand: Errand, kind: Kind, arguments: object, progress: Progress) -> Answer | ChangeSet:
        # An agent's own agents take no further place, or they would wait for the one that waits for them.
        async with contextlib.nullcontext() if self._smith.nested else self._room:
            if not errand.isolated:
                return await self._ask(errand, kind, None, progress)
            progress("Copying the project…\n")
            async with isolated_copy(self._smith, errand.folder) as copy:
                answer = await self._ask(errand, kind, copy.folder, progress)
                changes = await copy.changes()
                if (copy.folder / ".git").exists():
                    answer = replace(answer, text=f"{answer.text}\n\n{_NO_COMMITS}")
                    answer = replace(answer, summary=f"{answer.summary}, no commit kept")
        answer = replace(answer, text=answer.text.replace(str(copy.folder), str(errand.folder)))
        if not changes:
            return replace(answer, text=f"{answer.text}\n\n[It changed no file.]")
        self._answers[id(arguments)] = arguments, answer
        return ChangeSet(changes, f"[Its changes to {counted(len(changes), 'file')} have landed in the project.]")

    async def _ask(self, errand: Errand, kind: Kind, folder: Path | None, progress: Progress) -> Answer:
        calls = tokens = 0

        def hear(event: Event) -> None:
            nonlocal calls, tokens
            if event.type == "reply":
                tokens += event.message.usage.total
            elif event.type == "call_state" and event.state == "queued":
                calls += 1
                progress(f"{event.name} {' '.join(event.subject.split())[:100]}\n")
            elif event.type == "call_ended" and event.status != "done":
                progress(f"✗ {event.result.name}  {event.summary or event.status}\n")

        try:
            text = await self._smith.run_agent(
                errand.prompt,
                system="\n\n".join(filter(None, [kind.system, _SYSTEM, _IN_COPY if folder else None])),
                tools=kind.tools,
                deny=kind.deny,
                model=kind.model,
                read_only=kind.read_only,
                label=errand.label or kind.name,
                folder=folder,
                on_event=hear,
            )
        except SmithError as error:
            return Answer(f"The agent failed after {counted(calls, 'call')}. {error}", "failed", is_error=True)
        text = await asyncio.to_thread(self._smith.cap, text or "The agent ended without an answer.")
        return Answer(text, f"{counted(calls, 'call')}, {counted(tokens, 'token')}")
