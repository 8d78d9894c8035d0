"""How much of anything goes to the model in one result."""

MAX_RESULT_LINES = 2000
MAX_RESULT_BYTES = 50 * 1024


def counted(number: int, noun: str, plural: str = "") -> str:
    """Such as "1 line" or "7 matches"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
