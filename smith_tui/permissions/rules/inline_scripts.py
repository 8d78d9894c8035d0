"""What a sed or awk script does besides printing: the files that it opens, and the commands that it runs."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from smith_tui.permissions.rules.words import Words

SEDS = ("sed", "gsed")
AWKS = ("awk", "gawk", "mawk", "nawk")


class Effect(NamedTuple):
    kind: Literal["reads", "writes", "runs"]
    text: str = ""
    """The file or the command. Empty where that cannot be told."""


def _up_to(end: str, *, brackets: bool) -> str:
    bracket = r"\[\^?+\]?+(?:\[:[a-z]+:\]|[^\]\n])*+\]|" if brackets else ""
    return rf"(?:(?!{end})(?:\\.|{bracket}[^\\\n]))*+{end}"


_ADDRESS = rf"[\s;{{}},!$~+\dIM]+|(?:\\|(?=/))(?P<mark>.){_up_to('(?P=mark)', brackets=True)}"
_SED_PIECE = re.compile(
    rf"""{_ADDRESS}
      | s(?P<s>.){_up_to("(?P=s)", brackets=True)}{_up_to("(?P=s)", brackets=False)}(?P<flags>[gpiImMe\d \t]*)
      | y(?P<y>.)(?:{_up_to("(?P=y)", brackets=False)}){{2}}
      | (?P<letter>[rRwWe])[ \t]*(?P<operand>[^\n]*)
      | [aic](?:\\.|[^\n])* | \#[^\n]* | [:btTv][ \t]*[^\s;]* | [=dDFgGhHlnNpPqQxz]""",
    re.VERBOSE | re.DOTALL,
)
_SED_SCRIPT = re.compile(r"(?:-[nrsuzE]*e|--e[a-z]*=?)(.*)", re.DOTALL)
_SED_FILE = re.compile(r"-[nrsuzE]*f|--f(i|$)")
_STRING = r'"(?:\\.|[^"\\])*+"'
_AWK_PIECE = re.compile(
    rf"""(?:^|(?<=[~(,!&|;{{}}\n]))[ \t]*/(?:\\.|[^/\\\n])*+/ | {_STRING} | \|\|
      | (?P<runs>\bsystem\s*\(|\||@(?:load|include))\s*(?P<command>{_STRING})?
      | (?P<arrow>[<>])>?\s*(?P<file>{_STRING})? | (?P<word>\bprintf?\b|\bgetline\b) | [;{{}}()]""",
    re.VERBOSE | re.DOTALL,
)
_STREAMS = ("/dev/stdout", "/dev/stderr", "/dev/null")


def effects(name: str, arguments: Words) -> list[Effect]:
    found = _of_sed(arguments) if name in SEDS else _of_awk(arguments) if name in AWKS else ()
    return [effect for effect in found if effect.text not in _STREAMS]


def _of_sed(arguments: Words) -> Iterator[Effect]:
    scripts, operands, words = [], [], iter(arguments)
    for word in words:
        if given := _SED_SCRIPT.fullmatch(word):
            scripts.append(given[1] or next(words, ""))
        elif _SED_FILE.match(word):
            yield Effect("runs")
        elif re.fullmatch(r"-[nrsuzE]*l|--l[a-z-]*", word):
            next(words, "")
        elif word and not word.startswith("-"):
            operands.append(word)
    script, position = "\n".join(scripts or operands[:1]), 0
    while position < len(script):
        if not (piece := _SED_PIECE.match(script, position)):
            yield Effect("runs")
            return
        if piece["letter"] == "e" or "e" in (piece["flags"] or ""):
            yield Effect("runs", piece["operand"] or "")
        elif piece["letter"]:
            yield Effect("writes" if piece["letter"] in "wW" else "reads", piece["operand"])
        position = piece.end()


def _of_awk(arguments: Words) -> Iterator[Effect]:
    words = iter(arguments)
    for word in words:
        if word in ("-F", "-v"):
            next(words, "")
        elif word.startswith(("-f", "-E", "-l", "--fil", "--ex", "--lo")):
            yield Effect("runs")
        elif not word.startswith(("-F", "-v")):
            yield from _of_awk_program(word)


def _of_awk_program(program: str) -> Iterator[Effect]:
    """After `print`, a `>` outside brackets is a redirection. Anywhere else it compares."""
    statement, depth = "", 0
    for piece in _AWK_PIECE.finditer(program):
        if piece["runs"]:
            yield Effect("runs", (piece["command"] or "")[1:-1])
        elif piece["word"] and not (statement.startswith("print") and piece["word"] == "getline"):
            statement, depth = piece["word"], 0
        elif piece["arrow"] == ">" and statement.startswith("print") and depth <= 0:
            yield Effect("writes", (piece["file"] or "")[1:-1])
        elif piece["arrow"] == "<" and statement == "getline":
            yield Effect("reads", (piece["file"] or "")[1:-1])
        elif piece[0] in ("(", ")"):
            depth += 1 if piece[0] == "(" else -1
        elif piece[0] in (";", "{", "}"):
            statement = ""
