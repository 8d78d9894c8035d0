"""Recognising a patch that the model sends through the shell."""

import re
from typing import NamedTuple

from smith_tui.api import ToolError
from smith_tui.plugins.codex.patch import BEGIN

_START = re.compile(
    r"""\s*+(?:cd[ \t]++(?:'(?P<single>[^']*+)'|"(?P<double>[^"$`\\]*+)"|(?P<bare>[^\s'"$`\\;&|<>]++))\s*+&&\s*+)?
        apply_?patch\b[ \t]*+""",
    re.VERBOSE,
)
_HEREDOC = re.compile(r"""<<(?P<tabs>-?)[ \t]*+(?P<quote>['"]?)\\?(?P<end>[\w-]++)(?P=quote)[ \t\r]*+\n""")
_QUOTED = re.compile(r"""((?:'[^']*+'|\\'|"'")++)\s*+""")
_PIECE = re.compile(r"""'([^']*+)'|\\'|"'\"""")
_BURIED = re.compile(rf"""apply_?patch[ \t]*+<<[^\n]{{0,80}}+\n[ \t]*+{re.escape(BEGIN)}""")
_ALONE = (
    "Nothing was run or changed: apply_patch is not a program here. Send the patch by itself, to the apply_patch tool."
)


class Smuggled(NamedTuple):
    patch: str
    folder: str
    """Where a `cd` before it leads, if there is one."""


def find_patch(command: str) -> Smuggled | None:
    """None for an ordinary command. A patch among other commands is an error, since only half could be done."""
    start = _START.match(command)
    if not start:
        buried = _BURIED.search(command)
        # After another `<<`, it may well be text on its way into a file.
        if command.lstrip().startswith(BEGIN) or (buried and "<<" not in command[: buried.start()]):
            raise ToolError(_ALONE)
        return None
    folder = start["single"] or start["double"] or start["bare"] or ""
    if quoted := _QUOTED.fullmatch(command, start.end()):
        return Smuggled(_PIECE.sub(lambda piece: "'" if piece[1] is None else piece[1], quoted[1]), folder)
    if not (heredoc := _HEREDOC.match(command, start.end())):
        raise ToolError(_ALONE)
    lines = command[heredoc.end() :].split("\n")
    lines = [line.lstrip("\t") for line in lines] if heredoc["tabs"] else lines
    end = next((index for index, line in enumerate(lines) if line.rstrip() == heredoc["end"]), len(lines))
    if any(line.strip() for line in lines[end + 1 :]):
        raise ToolError(_ALONE)
    return Smuggled("\n".join(lines[:end]), folder)
