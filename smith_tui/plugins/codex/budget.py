"""Output within a number of tokens, at four bytes a token."""

from smith_tui.api import with_notices
from smith_tui.plugins._saved_output import whereabouts

USUAL_TOKENS = 10_000


def tokens(size: int) -> int:
    return (size + 3) // 4


def truncated(output: str, most: int, size: int = 0) -> str:
    """Without its middle. `size` is how many bytes there were before the core cut any."""
    data, half = output.encode(errors="replace"), most * 2
    if len(data) <= 2 * half:
        return output
    head, tail = data[:half].decode(errors="ignore"), data[len(data) - half :].decode(errors="ignore")
    text = f"{head}…{tokens(max(size, len(data)) - 2 * half)} tokens truncated…{tail}"
    return text if whereabouts(text) else with_notices(text, [whereabouts(output)])
