"""Halves of surrogate pairs, which JSON can carry but UTF-8 cannot."""

import re

_HALF = re.compile("[\ud800-\udfff]")
# An escaped backslash and a whole pair are matched too, so that the search steps over them.
_ESCAPE = re.compile(r"\\\\|\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(\\u[dD][89a-fA-F][0-9a-fA-F]{2})")


def mend(text: str) -> str:
    """Join the halves that belong together, and replace the others with U+FFFD."""
    if text.isascii() or not _HALF.search(text):
        return text
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def mend_escapes(source: str) -> str:
    """Replace the lone halves that JSON text spells as escapes."""
    if "\\ud" not in source and "\\uD" not in source:
        return source
    return _ESCAPE.sub(lambda found: r"\ufffd" if found[1] else found[0], source)
