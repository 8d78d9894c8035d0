"""Whatever a server sends, the result is a sound message or a `ProviderError`."""

import json
import random
from dataclasses import asdict

from pydantic import TypeAdapter

from providers.samples import chunk, results_for
from rig import formats, script
from rig.scripted_model import Call, Reply
from smith_tui.model.errors import ProviderError
from smith_tui.model.messages import AssistantMessage, UserMessage
from smith_tui.providers import retries

ROUNDS = 150
ROUTES = {
    "anthropic": "/v1/messages",
    "openai": "/v1/responses",
    "openai-chat": "/v1/chat/completions",
    "gemini": "/v1/models/m:streamGenerateContent",
}
ODD_VALUES = [None, True, -1, 1.5, 10**400, "", "\ud83d", "<think>", "error", [], [None], [{}], {}, {"type": []}]
RARE_CHAT_EVENTS = [
    chunk(reasoning_details=[{"type": "reasoning.text", "index": 0, "text": "a"}]),
    chunk(content=[{"type": "thinking", "thinking": [{"text": "a"}]}]),
    chunk(tool_calls=[{"extra_content": {"google": {}}}], refusal="no"),
    {"usage": {"cost": 1, "prompt_tokens": 1}},
]


def damaged(value, dice):
    if dice.random() < 0.03:
        return dice.choice(ODD_VALUES)
    if isinstance(value, dict):
        return {name: damaged(item, dice) for name, item in value.items() if dice.random() > 0.02}
    return [damaged(item, dice) for item in value] if isinstance(value, list) else value


def damaged_stream(wire, dice):
    asked = script.Request("", None, b'{"stream_options": {"include_usage": true}}', 0, 0)
    reply = Reply(
        "Some text.", [Call("read", {"path": "a"}), Call("patch", "p", freeform=True)], thinking="Hm.", chunk=8
    )
    events = [event.data for event in formats.format_at(ROUTES[wire])(asked, reply).stream()]
    for _ in range(dice.randrange(4)):
        stray = dice.choice(events + RARE_CHAT_EVENTS)
        events.insert(dice.randrange(len(events)), stray if dice.random() < 0.9 else dice.randbytes(20))
        del events[dice.randrange(len(events))]
    return [event if isinstance(event, str | bytes) else json.dumps(damaged(event, dice)) for event in events]


async def test_any_events_give_a_message_that_can_be_saved_and_sent_back(talk_to, wire, monkeypatch):
    monkeypatch.setattr(retries, "ATTEMPTS", {})
    dice = random.Random(wire)
    talk = talk_to(wire, *(Reply(events=damaged_stream(wire, dice)) for _ in range(ROUNDS)))
    checked = TypeAdapter(AssistantMessage)
    messages, replies = (), 0
    for _ in range(ROUNDS):
        try:
            reply = await talk.ask(UserMessage("hello"), *messages)
        except ProviderError:
            continue
        saved = json.dumps(asdict(reply), ensure_ascii=False, allow_nan=False).encode()
        assert checked.validate_json(saved, strict=True) == reply
        assert len({call.id for call in reply.calls}) == len(reply.calls)
        messages, replies = (reply, *results_for(reply)), replies + 1
    assert 0 < replies < ROUNDS
