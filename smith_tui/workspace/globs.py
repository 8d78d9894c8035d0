"""Glob patterns, as find, grep and .editorconfig use them."""

import re

from smith_tui.model.errors import ToolError

_TOKEN = re.compile(r"(?<![^/{,])\*\*/|\*+|\[[!^]?+\]?+[^\]]*\]|\\.|.", re.DOTALL)


def compile_glob(glob: str, *, ignore_case: bool = False) -> re.Pattern[str]:
    """For `fullmatch` on relative paths. Without a slash it matches names at any depth; with one it is anchored."""
    parts = [] if "/" in glob else ["(?:.*/)?"]
    depth = 0
    for token in _TOKEN.findall(glob.removeprefix("./").removeprefix("/")):
        if token == "{":
            depth += 1
            parts.append("(?:")
        elif token == "}" and depth:
            depth -= 1
            parts.append(")")
        elif token == "," and depth:
            parts.append("|")
        else:
            parts.append(_translate(token))
    try:
        return re.compile("".join(parts), re.DOTALL | (re.IGNORECASE if ignore_case else 0))
    except (re.error, RecursionError) as error:
        why = "a { is never closed" if depth else getattr(error, "msg", "it nests too deeply")
        raise ToolError(f"Invalid glob {glob!r}: {why}. A backslash makes the next character literal.") from None


def _translate(token: str) -> str:
    if token == "**/":
        return "(?:.*/)?"
    if token[0] == "*":
        return "[^/]*" if token == "*" else ".*"
    if token == "?":
        return "[^/]"
    if token[0] == "[" and len(token) > 1:
        negated = token[1] in "!^"
        members = re.sub(r"[\\\[\]&~|]", r"\\\g<0>", token[1 + negated : -1])
        return f"[^/{members}]" if negated else f"[{members}]"
    return re.escape(token[-1])
