"""A whole assistant in this process, with a scripted model and a scripted user."""

import asyncio
import contextlib
import inspect

import pytest

from rig.scripted_model import ScriptedModel
from rig.smith import PATIENCE, script, tool_results
from smith_tui.assistant.assistant import Assistant
from smith_tui.conversation import archive
from smith_tui.model.decisions import Decision
from smith_tui.model.state import PanelChanged, StatusChanged
from smith_tui.settings.load import load
from smith_tui.settings.paths import Paths


def yes(proposal):
    return Decision(proposal.subject)


def no(proposal):
    return Decision(None)


async def never(proposal):
    await asyncio.Event().wait()


async def until(condition):
    async with asyncio.timeout(PATIENCE):
        while not condition():
            await asyncio.sleep(0.005)


class Bench:
    def __init__(self, loaded, paths, requests, answers):
        self.assistant = Assistant(loaded, paths, None if answers is None else self)
        self.parts = self.assistant._parts
        self.agent, self.conversation = self.parts.agent, self.parts.conversation
        self.requests, self.answers = requests, list(answers or ())
        self.events, self.states, self.proposals, self.raised = [], [], [], []
        self.choices, self.questions, self.status, self.panels = [], [], {}, {}
        self.assistant.subscribe(self.events.append, self._note_state)

    async def choose(self, question, options, many, other):
        self.questions.append((question, list(options), many, other))
        return self._next_choice(question)

    async def ask(self, question, default):
        self.questions.append((question, default))
        return self._next_choice(question)

    def _note_state(self, change):
        self.states.append(change)
        match change:
            case StatusChanged(plugin, text):
                self.status[plugin] = text
            case PanelChanged(plugin, title, lines):
                self.panels[plugin] = "\n".join([title, *lines]) if lines else ""

    async def review(self, proposal):
        self.proposals.append(proposal)
        with self._noting_failure():
            assert self.answers, f"No answer was scripted for {proposal}"
            answer = self.answers.pop(0)(proposal)
            return await answer if inspect.isawaitable(answer) else answer

    def _next_choice(self, question):
        with self._noting_failure():
            assert self.choices, f"No choice was scripted for {question!r}"
            return self.choices.pop(0)

    @contextlib.contextmanager
    def _noting_failure(self):
        """Smith turns an error into a failed call and goes on, so the test would not see it."""
        try:
            yield
        except (Exception, pytest.fail.Exception) as error:
            self.raised.append(error)
            raise RuntimeError("The scripted user failed.") from error

    async def say(self, text="go"):
        await self.assistant.submit(text)
        await self.assistant.idle()

    def of(self, kind):
        return [event for event in self.events if event.type == kind]

    @property
    def notices(self):
        return "\n".join(event.text for event in self.of("notice"))

    @property
    def results(self):
        return tool_results(self.requests[-1])


@contextlib.asynccontextmanager
async def assistant(project, *replies, answers=None, resume=None, setup=None, **flags):
    """`answers` are functions from a proposal to a decision. Without them, nobody is there to ask.

    What an answer or a reply raises is raised again when the block ends.
    """
    with ScriptedModel(script(replies)) as model:
        paths = Paths.of(project)
        flags = {"provider": "openai-chat", "base_url": model.url, "model": "scripted", **flags}
        bench = Bench(load(paths, flags), paths, model.requests, answers)
        try:
            opened = None if resume is None else archive.open_wanted(bench.parts.paths, resume)
            await bench.assistant.start(opened, {"mine": setup} if setup else {})
            await bench.assistant.settled()
            yield bench
        finally:
            await bench.assistant.close()
            if bench.raised:
                raise bench.raised[0]


async def played(project, *replies, mode="auto", **options):
    """The bench after one turn, in which the whole script was played."""
    async with assistant(project, *replies, mode=mode, **options) as bench:
        await bench.say()
    assert len(bench.requests) >= len(replies), bench.of("turn_ended")
    assert not [plugin.problem for plugin in bench.parts.plugins.all if plugin.problem]
    return bench
