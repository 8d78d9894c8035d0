"""How much of anything goes to the model in one result."""

from collections.abc import Sequence

MAX_RESULT_LINES = 2000
MAX_RESULT_BYTES = 50 * 1024


def counted(number: int, noun: str, plural: str = "") -> str:
    """Such as "1 line" or "7 matches"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def with_notices(body: str, notices: Sequence[str]) -> str:
    """The shape that results share: the body, a blank line, then each notice in brackets."""
    brackets = "\n".join(f"[{notice}]" for notice in notices if notice)
    return "\n\n".join(filter(None, [body.removesuffix("\n"), brackets])) if brackets else body
