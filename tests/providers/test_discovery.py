import pytest

from rig.scripted_model import Call, Reply
from smith_tui.model.errors import ProviderError
from smith_tui.model.events import Notice
from smith_tui.model.messages import UserMessage
from smith_tui.model.requests import ModelInfo


def listing(*entries):
    return {"/v1/models": {"data": list(entries)}}


LLAMA_CPP = listing({"id": "m", "owned_by": "llamacpp", "meta": {"n_ctx_train": 131072}}) | {
    "/props": {"default_generation_settings": {"n_ctx": 4096}}
}
OLLAMA = listing({"id": "m", "owned_by": "library"})
LM_STUDIO = listing({"id": "m", "owned_by": "organization_owner"}, {"id": "text-embedding-nomic"}) | {
    "/api/v0/models": {"data": [{"id": "m", "max_context_length": 131072, "loaded_context_length": 4096}]}
}


@pytest.mark.parametrize("plain", [False, True])
@pytest.mark.parametrize(
    ("provider", "pages"),
    [
        ("llamacpp", LLAMA_CPP),
        ("ollama", OLLAMA | {"/api/ps": {"models": [{"name": "m", "context_length": 4096}]}}),
        ("ollama", OLLAMA | {"/api/show": {"parameters": 'stop "x"\nnum_ctx     4096'}}),
        ("lmstudio", LM_STUDIO),
        ("vllm", listing({"id": "m", "max_model_len": 4096})),
    ],
)
async def test_local_server_tells_the_context_that_it_really_has(talk_to, provider, pages, plain):
    assert await talk_to("openai-chat" if plain else provider, pages=pages).client.models() == [ModelInfo("m", 4096)]


@pytest.mark.parametrize(
    ("provider", "page"),
    [
        ("openrouter", {"data": [{"id": "m", "context_length": 900, "top_provider": {"max_completion_tokens": 80}}]}),
        ("anthropic", {"data": [{"id": "m", "max_input_tokens": 900, "max_tokens": 80}]}),
        ("groq", [{"id": "m", "context_window": 900, "max_completion_tokens": 80}, {"id": "whisper-large"}]),
        (
            "gemini",
            {
                "models": [
                    {"name": "models/m", "inputTokenLimit": 900, "outputTokenLimit": 80},
                    {"name": "models/imagen", "supportedGenerationMethods": ["predict"]},
                ]
            },
        ),
    ],
)
async def test_hosted_list_gives_sizes_and_only_chat_models(talk_to, provider, page):
    assert await talk_to(provider, pages={"/v1/models": page}).client.models() == [ModelInfo("m", 900, 80)]


async def test_size_that_a_local_server_does_not_tell_stays_unknown(talk_to):
    pages = listing({"id": "gpt-oss-120b", "max_model_len": "much"}, {"id": None}, 7) | {"/props": "<html>"}
    assert await talk_to("llamacpp", pages=pages).client.models() == [ModelInfo("gpt-oss-120b")]


async def test_list_that_is_no_json_is_an_error(talk_to):
    with pytest.raises(ProviderError, match="base URL"):
        await talk_to("openai", pages={"/v1/models": "<html>"}).client.models()


async def test_small_context_is_warned_of_once_with_the_fix(talk_to):
    talk = talk_to("llamacpp", pages=LLAMA_CPP)
    await talk.ask()
    await talk.ask()
    (notice,) = talk.seen(Notice)
    assert "4,096 tokens" in notice.text
    assert "-c 32768" in notice.text
    assert talk.server.lookups == ["/v1/models", "/props"]


async def test_models_are_listed_unasked_only_under_a_local_preset(talk_to, wire):
    talk = talk_to(wire, pages=LLAMA_CPP)
    await talk.ask()
    assert talk.server.lookups == []


async def test_prompt_that_the_server_silently_cut_is_warned_of(talk_to):
    talk = talk_to("ollama", Reply("ok"), Reply("ok", input_tokens=4096))
    await talk.ask(UserMessage("word " * 10_000))
    assert talk.seen(Notice) == []
    await talk.ask(UserMessage("word " * 10_000))
    assert "OLLAMA_CONTEXT_LENGTH" in talk.seen(Notice)[0].text


@pytest.mark.parametrize("text", ["<tool_call>\n<function=read>", '```json\n{"name": "read", "arguments": {}}\n```'])
async def test_call_written_as_text_is_warned_of_once_and_stays_text(talk_to, text):
    talk = talk_to("vllm", Reply(text, [Call("read")]), Reply('{"name": "shop"}'), Reply(text), Reply(text))
    await talk.ask()
    await talk.ask()
    assert talk.seen(Notice) == []
    assert [(await talk.ask()).calls for _ in range(2)] == [(), ()]
    (notice,) = talk.seen(Notice)
    assert "--tool-call-parser" in notice.text
