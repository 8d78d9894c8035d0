"""A whole assistant in this process, with a scripted model and a scripted user."""

import asyncio
import contextlib
import inspect

from rig.scripted_model import ScriptedModel
from rig.smith import script, tool_results
from smith_tui.assembly import Assistant
from smith_tui.model.decisions import Decision
from smith_tui.settings.load import load
from smith_tui.settings.places import Places


def yes(proposal):
    return Decision(proposal.subject)


def no(proposal):
    return Decision(None)


async def never(proposal):
    await asyncio.Event().wait()


async def until(condition):
    async with asyncio.timeout(40):
        while not condition():
            await asyncio.sleep(0.005)


class Bench:
    def __init__(self, assistant, requests, answers):
        self.assistant, self.agent, self.conversation = assistant, assistant.agent, assistant.conversation
        self.requests, self.answers = requests, list(answers or ())
        self.events, self.proposals = [], []
        assistant.conversation.listeners.append(self.events.append)
        assistant.gate.reviewer = None if answers is None else self

    async def review(self, proposal):
        self.proposals.append(proposal)
        answer = self.answers.pop(0)(proposal)
        return await answer if inspect.isawaitable(answer) else answer

    async def say(self, text="go"):
        await self.assistant.say(text)
        await self.agent.idle()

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
    """`answers` are functions from a proposal to a decision. Without them, nobody is there to ask."""
    with ScriptedModel(script(replies)) as model:
        places = Places.of(project)
        flags = {"provider": "openai-chat", "base_url": model.url, "model": "scripted", **flags}
        bench = Bench(Assistant(load(places, flags), places), model.requests, answers)
        try:
            await bench.assistant.start(resume, {"mine": setup} if setup else {})
            await bench.assistant.settled()
            yield bench
        finally:
            await bench.assistant.close()
