import pytest

from providers.samples import PATCH, READ, results_for
from rig.scripted_model import Call, Reply
from smith_tui.model.messages import UserMessage

COMPLETED = {"type": "response.completed", "response": {}}


@pytest.mark.parametrize(
    ("model", "level", "reasoning"),
    [
        ("gpt-4.1", "high", None),
        ("scripted", None, None),
        ("gpt-5.5", None, {"summary": "auto"}),
        ("gpt-5.5", "off", {"effort": "none"}),
        ("gpt-5.5", "minimal", {"effort": "low", "summary": "auto"}),
        ("gpt-5.5", "max", {"effort": "xhigh", "summary": "auto"}),
        ("gpt-5-mini", "off", {"effort": "minimal", "summary": "auto"}),
        ("gpt-6.1-sol", "off", {"effort": "low", "summary": "auto"}),
        ("gpt-6.3-astra", "max", {"effort": "max", "summary": "auto"}),
    ],
)
async def test_effort_is_one_that_the_model_has(talk_to, model, level, reasoning):
    assert (await talk_to("openai").body_for(model=model, thinking=level)).get("reasoning") == reasoning


async def test_nothing_is_stored_and_the_cache_key_fits(talk_to):
    body = await talk_to("openai").body_for(cache_key="k" * 100)
    assert (body["store"], body["include"]) == (False, ["reasoning.encrypted_content"])
    assert (body["prompt_cache_key"], body["tools"][0]["strict"]) == ("k" * 64, False)


async def test_finished_items_go_back_as_they_came(talk_to):
    content = [{"type": "output_text", "text": "Looking.", "annotations": []}]
    items = [
        {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "secret"},
        {
            "type": "message",
            "id": "msg_1",
            "role": "assistant",
            "status": "completed",
            "phase": "commentary",
            "content": content,
        },
        {
            "type": "function_call",
            "id": "fc_1",
            "call_id": "call_1",
            "name": "ls",
            "arguments": "{ }",
            "status": "completed",
        },
    ]
    events = [{"type": "response.output_item.done", "output_index": i, "item": item} for i, item in enumerate(items)]
    talk = talk_to("openai", Reply(events=[*events, COMPLETED]))
    reply = await talk.ask()
    sent = (await talk.body_for(UserMessage("hello"), reply, *results_for(reply)))["input"]
    assert sent[1:] == [*items, {"type": "function_call_output", "call_id": "call_1", "output": "a result"}]


async def test_freeform_tool_has_its_grammar_and_its_own_kind_of_call(talk_to):
    talk = talk_to("openai", Reply(calls=[Call("patch", "*** Begin\n", freeform=True)]))
    reply = await talk.ask(tools=(READ, PATCH))
    assert talk.sent.body["tools"][1]["format"] == {"type": "grammar", "syntax": "lark", "definition": PATCH.grammar}
    assert (reply.calls[0].freeform, reply.calls[0].arguments) == (True, "*** Begin\n")
    sent = (await talk.body_for(UserMessage("hello"), reply, *results_for(reply)))["input"]
    assert [item["type"] for item in sent] == ["message", "custom_tool_call", "custom_tool_call_output"]


async def test_reasoning_is_not_sent_without_the_item_that_followed_it(talk_to):
    talk = talk_to("openai", Reply(calls=[Call("read", '{"pa')], thinking="Hm.", finish="length"))
    reply = await talk.ask()
    sent = (await talk.body_for(UserMessage("hello"), reply, *results_for(reply)))["input"]
    assert [item["type"] for item in sent] == ["message", "function_call", "function_call_output"]
    assert "id" not in sent[1]


async def test_call_that_was_never_declared_done_cannot_run(talk_to):
    events = [
        {"type": "response.output_item.added", "output_index": 0, "item": {"type": "function_call", "name": "ls"}},
        {"type": "response.function_call_arguments.delta", "output_index": 0, "delta": "{}"},
        COMPLETED,
    ]
    assert (await talk_to("openai", Reply(events=events)).ask()).calls[0].arguments.endswith("[cut off]")


async def test_items_without_an_index_are_told_apart_by_id(talk_to):
    calls = [{"type": "function_call", "call_id": f"fc_{name}", "name": name} for name in "ab"]
    events = [
        *({"type": "response.output_item.added", "item": call} for call in calls),
        {"type": "response.function_call_arguments.delta", "item_id": "fc_a", "delta": '{"draft"'},
        *({"type": "response.output_item.done", "item": call | {"arguments": "{}"}} for call in calls),
        COMPLETED,
    ]
    reply = await talk_to("openai", Reply(events=events)).ask()
    assert [(call.id, call.arguments) for call in reply.calls] == [("fc_a", "{}"), ("fc_b", "{}")]
