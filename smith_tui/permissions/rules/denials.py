"""All that a deny rule may mean. It holds under each reading, so that no way of writing it makes it lapse."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace

from smith_tui.model.rules import Rule
from smith_tui.permissions.rules.tool_names import kind_of
from smith_tui.permissions.rules.words import spread_braces


def readings(rule: Rule) -> list[Rule]:
    if rule.pattern is None:
        return [rule]
    if rule.tool.lower() == "mcp":  # Cursor's Mcp(server:tool)
        return [replace(rule, tool=f"mcp__{rule.pattern.replace(':', '__', 1)}", pattern=None)]
    tool = kind_of(rule.tool)
    # Claude Code can name the argument, as in Bash(command:rm *).
    bare = re.sub(r"^(command|file_path|path|domain):(?!\*$)|^(['\"])(.+)\2$", r"\3", rule.pattern).strip()
    patterns = dict.fromkeys((rule.pattern, *_patterns(tool, bare)))
    return [replace(rule, tool=tool, pattern=pattern) for pattern in patterns if pattern]


def _patterns(tool: str, pattern: str) -> Iterator[str]:
    yield pattern
    if tool == "bash":
        yield (spaced := " ".join(pattern.split()))
        yield re.sub(r"^[\w./~-]*/(?=[\w.-]+(\s|:\*|$))", "", spaced)  # a program is the same from any folder
    elif tool in ("read", "edit"):
        listed = (each.strip() for each in re.split(r",\s+", pattern))
        for path in (path for each in listed for path in spread_braces(each)):
            yield re.sub(r"^\$(HOME\b|\{HOME\})", "~", path)
            yield from [os.path.expanduser(path)] if re.match(r"~[\w.-]+(/|$)", path) else ()
    elif tool == "fetch":
        yield re.sub(r"^[\w*]+://|(?<=[^/:])(:\d+)?(/.*|\.)?$", "", pattern)  # its subject is a host
    elif tool == "agent":
        yield from (each.strip().removesuffix("-purpose") for each in pattern.split(","))
