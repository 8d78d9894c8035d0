"""Read a pattern as ripgrep does, for Python's `regex` engine."""

import regex

_TOKEN = regex.compile(
    r"""\\[xuU]\{(?P<code>[0-9A-Fa-f]{1,6})\}
      | \\[pPb]\{[^}]*\}
      | \\.
      | (?P<set>\[\^?+\]?+(?:\\.|\[:\^?[a-z]+:\]|(?&set)|[^\]])*+\])
      | \{\d+(?:,\d*)?\}
      | .""",
    regex.VERBOSE | regex.DOTALL,
)
_CODE = regex.compile(r"\\[xuU]\{([0-9A-Fa-f]{1,6})\}|\\.")
_SPELLINGS = {
    r"\A": "^",
    r"\z": "$",
    r"\Z": "$",
    r"\<": r"\m",
    r"\>": r"\M",
    r"\b{start}": r"\m",
    r"\b{end}": r"\M",
    "{": r"\{",  # Where it counts nothing. The engine would read `{e}` as a request for fuzzy matching.
}


def compile_pattern(pattern: str, *, literal: bool, ignore_case: bool, multiline: bool = False) -> "regex.Pattern[str]":
    """Raises `regex.error`, also for a pattern that could only match across lines."""
    tokens = [regex.escape(pattern)] if literal else [found[0] for found in _TOKEN.finditer(pattern)]
    if not multiline and ("\n" in pattern or (not literal and r"\n" in tokens)):
        raise regex.error("a search looks at one line at a time, so a line end never matches")
    source = "".join(_ascii_classes(token) if token[:1] == "[" else _SPELLINGS.get(token, token) for token in tokens)
    source = _CODE.sub(lambda found: rf"\U{int(found[1], 16):08x}" if found[1] else found[0], source)
    # V1 has ripgrep's set operations. Its full case folding, which makes ß match ss, is not ripgrep's.
    flags = regex.V1 | regex.MULTILINE | (ignore_case and regex.IGNORECASE) | (multiline and regex.DOTALL)
    return regex.compile(f"(?-f){source}", flags)


def _ascii_classes(members: str) -> str:
    """To ripgrep, `[:alpha:]` and its like hold only ASCII."""
    return members[0] + regex.sub(r"\[:(\^?)([a-z]+):\]", r"[\1[:\2:]&&[\\x00-\\x7f]]", members[1:])
