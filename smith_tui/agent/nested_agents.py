"""Agents that plugins and embedding programs run, behind the main agent's gate."""

import asyncio
import contextlib
import copy
from collections.abc import Callable, Sequence
from dataclasses import field, replace
from pathlib import Path

from smith_tui.agent.calls import Calls, current_calls, current_job
from smith_tui.agent.loop import Agent
from smith_tui.agent.models import Model
from smith_tui.agent.plugin_registry import Plugin
from smith_tui.agent.tool_rules import all_names
from smith_tui.conversation.conversation import Conversation
from smith_tui.gate.job import Source
from smith_tui.model.errors import SmithError
from smith_tui.model.events import Event, Notice, Replied, Spent, UserSaid
from smith_tui.model.frozen import frozen
from smith_tui.model.messages import UserMessage, whole_characters
from smith_tui.permissions.rules.ruleset import Rules
from smith_tui.permissions.rules.tool_names import is_among, names_of

MAX_DEPTH = 3
PROGRAM = "the embedding program"
"""The origin of the plugin that stands for such a program."""


@frozen
class NestedAgents:
    main: Agent
    find_model: Callable[[str], Model]
    _one_turn: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def run(
        self,
        plugin: Plugin,
        prompt: str,
        system: str,
        tools: Sequence[str] | None,
        model: str,
        read_only: bool,
        label: str,
        folder: Path | None,
        on_event: Callable[[Event], None] | None,
        deny: Sequence[str],
    ) -> str:
        main, job = self.main, current_job.get()
        outer = job.source if job else None
        if outer and outer.depth >= MAX_DEPTH:
            raise SmithError(f"Agents may be nested only {MAX_DEPTH} deep. Do this part yourself.")
        embedded = plugin.origin == PROGRAM and job is None
        source = Source(
            label or ("" if embedded else plugin.name),
            outer.call_id if outer else job.call.id if job else "",
            read_only or bool(outer and outer.read_only),
            outer.depth + 1 if outer else int(not embedded),
            (*(outer.deny if outer else ()), *deny),
        )
        conversation = main.conversation if embedded else Conversation()
        calls, base = current_calls.get() or main.calls, main.prompt
        if folder:
            calls = replace(main.calls, gate=main.calls.gate.within(folder.resolve()), folder=folder.resolve())
        if calls.folder != main.calls.folder:
            base = base.replace(f"Working folder: {main.calls.folder}", f"Working folder: {calls.folder}", 1)

        def wants(name: str) -> bool:
            names = all_names(calls.plugins, name)
            is_given = tools is None or any(is_among(written, names) for written in tools)
            return main.wants(name) and is_given and not any(is_among(written, names) for written in source.deny)

        agent = Agent(
            conversation,
            _limited(calls, source),
            replace(self.find_model(model), dialect=main.model.dialect) if model else main.model,
            "\n\n".join(filter(None, [base, system])),
            wants,
            source,
        )
        answer = ""

        def listen(event: Event) -> None:
            nonlocal answer
            if isinstance(event, Replied):
                answer = event.message.text
            if not embedded:
                self._pass_up(event)
            if on_event:
                on_event(event)

        async with self._one_turn if embedded else contextlib.nullcontext():
            conversation.listeners.append(listen)
            try:
                ended = await agent.turn(UserSaid(UserMessage(whole_characters(prompt))))
            finally:
                conversation.listeners.remove(listen)
        if ended.outcome == "failed":
            raise SmithError(ended.error)
        return answer

    def _pass_up(self, event: Event) -> None:
        """The main conversation pays for a nested one, and hears its warnings."""
        if isinstance(event, Replied):
            self.main.conversation.emit(Spent(event.message.usage))
        elif isinstance(event, Spent | Notice):
            self.main.conversation.emit(event)


def _limited(calls: Calls, source: Source) -> Calls:
    """Taking a tool away is not enough, since another may do the same."""

    def lacks(tool: str) -> bool:
        return any(is_among(written, names_of(tool)) for written in source.deny)

    rules = [written for written in source.deny if "(" in written]
    if lacks("bash"):
        rules.append("bash")
    if source.read_only or (lacks("edit") and lacks("write")):
        rules.append("edit")
    if not rules:
        return calls
    gate = copy.copy(calls.gate)
    gate.permissions = gate.permissions.limited(Rules(calls.folder, (), rules))
    return replace(calls, gate=gate)
