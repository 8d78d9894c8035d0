"""Outside text, as Markdown that shows just that text."""


def plain(text: str) -> str:
    return "".join(f"\\{sign}" if sign in "\\`*_[]<>|#~&!" else sign for sign in " ".join(text.split()))


def code(text: str) -> str:
    return plain(text) if "`" in text or not text.strip() else f"`{' '.join(text.split())}`"
