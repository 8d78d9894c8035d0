import pytest

from providers.samples import EVENTFUL, results_for
from rig.scripted_model import Reply
from smith_tui.model.messages import Usage, UserMessage

ADAPTIVE = {"type": "adaptive", "display": "summarized"}
BOUND = ADAPTIVE | {"block_binding": {"prefix_mismatch_behavior": "drop_block"}}


@pytest.mark.parametrize(
    ("model", "level", "thinking", "effort"),
    [
        ("claude-haiku-4-5", None, None, None),
        ("claude-haiku-4-5-20251001", "medium", {"type": "enabled", "budget_tokens": 8192}, None),
        ("claude-sonnet-4-20250514", "max", {"type": "enabled", "budget_tokens": 24000}, None),
        ("claude-sonnet-4-6", "xhigh", ADAPTIVE, "max"),
        ("claude-opus-4-8", "xhigh", ADAPTIVE, "xhigh"),
        ("claude-sonnet-5", "minimal", ADAPTIVE, "low"),
        ("claude-opus-5", "off", {"type": "disabled"}, None),
        ("claude-sonnet-5-5", None, BOUND, None),
        ("claude-sonnet-5-5", "off", BOUND, "low"),
        ("claude-fable-5-1", "off", BOUND, "low"),
    ],
)
async def test_thinking_is_asked_for_as_the_model_needs(talk_to, model, level, thinking, effort):
    talk = talk_to("anthropic")
    body = await talk.body_for(model=model, thinking=level)
    assert (body.get("thinking"), body.get("output_config", {}).get("effort")) == (thinking, effort)
    assert ("anthropic-beta" in talk.sent.headers) == (thinking == BOUND)


async def test_results_come_first_and_an_errors_image_after_them(talk_to):
    messages = (await talk_to("anthropic").body_for(*EVENTFUL))["messages"]
    assert [message["role"] for message in messages] == ["user", "assistant", "user", "assistant", "user"]
    blocks = messages[2]["content"]
    assert [block["type"] for block in blocks] == [*["tool_result"] * 3, "image", "text", "text"]
    assert [part["type"] for part in blocks[0]["content"]] == ["text", "image"]
    assert (blocks[2]["content"], blocks[2]["is_error"]) == ("not JSON", True)


async def test_cache_marks_are_on_the_system_prompt_and_the_ends_of_this_request_and_the_last(talk_to):
    talk = talk_to("anthropic")
    body = await talk.body_for(*EVENTFUL)
    marked = (body["system"][-1], body["messages"][2]["content"][-1], body["messages"][4]["content"][-1])
    assert all("cache_control" in block for block in marked)
    assert talk.sent.raw.count(b"cache_control") == 3


async def test_empty_and_redacted_thinking_go_back_unchanged_and_in_order(talk_to):
    blocks = [
        {"type": "thinking", "thinking": "", "signature": "one"},
        {"type": "redacted_thinking", "data": "two"},
        {"type": "tool_use", "id": "toolu_1", "name": "ls", "input": {}},
    ]
    counts = {"input_tokens": 5, "cache_read_input_tokens": 6, "cache_creation_input_tokens": 7, "output_tokens": 1}
    events = [
        {"type": "message_start", "message": {"usage": counts}},
        *({"type": "content_block_start", "index": i, "content_block": block} for i, block in enumerate(blocks)),
        {
            "type": "message_delta",
            "delta": {"stop_reason": "tool_use"},
            "usage": {"input_tokens": None, "output_tokens": 8},
        },
        {"type": "message_stop"},
    ]
    talk = talk_to("anthropic", Reply(events=events))
    reply = await talk.ask()
    assert reply.usage == Usage(5, 6, 7, 8)
    assert (await talk.body_for(UserMessage("hello"), reply, *results_for(reply)))["messages"][1]["content"] == blocks


async def test_paused_turn_says_so(talk_to):
    assert (await talk_to("anthropic", Reply("So far", finish="pause_turn")).ask()).stop == "paused"
