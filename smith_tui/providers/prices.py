"""What a reply cost, from the price list that ships inside `genai-prices`."""

import re

from smith_tui.model.messages import Origin, Usage

# A preset can be pointed at any server, so a model must also look like the vendor's own. This spares other models
# the import as well, which takes 0.1 s and 13 MB.
_OPENAI = ("openai", r"gpt-\d|o\d|chatgpt-|codex-")
_PRICED = {
    "anthropic": ("anthropic", r"claude-"),
    "openai": _OPENAI,
    "openai-chat": _OPENAI,
    "gemini": ("google", r"gemini-"),
    "deepseek": ("deepseek", r"deepseek-"),
    "mistral": ("mistral", r"[a-z-]*stral"),
    "groq": ("groq", r".+[-/]"),
    "openrouter": ("openrouter", r".+/"),
}


def price(origin: Origin, usage: Usage) -> float | None:
    """US dollars, or None where the list has no price. Blocking."""
    if usage.cost is not None:
        return usage.cost
    vendor, models = _PRICED.get(origin.provider, ("", ""))
    if not vendor or not re.match(models, origin.model) or not usage.total:
        return None

    import genai_prices

    tokens = genai_prices.Usage(
        input_tokens=usage.total - usage.output,
        cache_read_tokens=usage.cache_read,
        cache_write_tokens=usage.cache_write,
        output_tokens=usage.output,
    )
    try:
        return float(genai_prices.calc_price(tokens, origin.model, provider_id=vendor).total_price)
    except (LookupError, ValueError):
        return None
