"""The providers that Smith knows by name."""

import os
from dataclasses import replace

from smith_tui.model.requests import Endpoint
from smith_tui.providers.addresses import host_of, is_loopback

# The hosted ones come first, in the order in which a key in the environment picks them.
PRESETS: tuple[Endpoint, ...] = (
    Endpoint(
        "anthropic",
        "anthropic",
        "https://api.anthropic.com/v1",
        ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
        default_model="claude-sonnet-5-5",
    ),
    Endpoint("openai", "openai", "https://api.openai.com/v1", ("OPENAI_API_KEY",), default_model="gpt-6.1-sol"),
    Endpoint(
        "gemini",
        "gemini",
        "https://generativelanguage.googleapis.com/v1beta",
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        default_model="gemini-pro-latest",
    ),
    Endpoint(
        "openrouter",
        "openai-chat",
        "https://openrouter.ai/api/v1",
        ("OPENROUTER_API_KEY",),
        default_model="anthropic/claude-sonnet-5.5",
    ),
    Endpoint(
        "deepseek", "openai-chat", "https://api.deepseek.com/v1", ("DEEPSEEK_API_KEY",), default_model="deepseek-v4-pro"
    ),
    Endpoint(
        "mistral",
        "openai-chat",
        "https://api.mistral.ai/v1",
        ("MISTRAL_API_KEY",),
        default_model="mistral-medium-latest",
    ),
    Endpoint(
        "groq", "openai-chat", "https://api.groq.com/openai/v1", ("GROQ_API_KEY",), default_model="openai/gpt-oss-120b"
    ),
    Endpoint("openai-chat", "openai-chat", "https://api.openai.com/v1", ("OPENAI_API_KEY",), default_model="gpt-5.5"),
    Endpoint("ollama", "openai-chat", "http://localhost:11434/v1", local=True),
    Endpoint("llamacpp", "openai-chat", "http://localhost:8080/v1", ("LLAMA_API_KEY",), local=True),
    Endpoint("lmstudio", "openai-chat", "http://localhost:1234/v1", ("LM_API_TOKEN",), local=True),
    Endpoint("vllm", "openai-chat", "http://localhost:8000/v1", ("VLLM_API_KEY",), local=True),
)

_URL_VARIABLES = {"anthropic": "ANTHROPIC_BASE_URL", "openai": "OPENAI_BASE_URL", "openai-chat": "OPENAI_BASE_URL"}


def with_environment(endpoint: Endpoint) -> Endpoint:
    """Apply `ANTHROPIC_BASE_URL` or `OPENAI_BASE_URL` to the presets that they belong to."""
    url = os.environ.get(_URL_VARIABLES.get(endpoint.name, ""), "").strip()
    return replace(endpoint, base_url=url) if url else endpoint


def vendor_of(endpoint: Endpoint) -> str:
    """The hosted preset whose own server the endpoint points at, or "" for any other server."""
    host = host_of(endpoint.base_url)
    return next((preset.name for preset in PRESETS if not preset.local and host_of(preset.base_url) == host), "")


def kind_of(endpoint: Endpoint) -> str:
    """The preset whose deviations from the wire format apply."""
    return endpoint.like or vendor_of(endpoint) or endpoint.name


def is_local(endpoint: Endpoint) -> bool:
    """Whether the user runs this server, so that advice on how to start it makes sense."""
    return endpoint.local or is_loopback(host_of(endpoint.base_url))
