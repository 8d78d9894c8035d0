"""Servers' prompts as slash commands."""

import asyncio
import re
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from smith_tui.api import Smith, SmithError
from smith_tui.plugins.mcp import names, results
from smith_tui.plugins.mcp.server import Server

if TYPE_CHECKING:
    from mcp import types

_QUOTED = r""""([^"]*)"(?!\S)|'([^']*)'(?!\S)"""
_WORD = re.compile(rf"{_QUOTED}|(\S+)")


class Prompts:
    def __init__(self, smith: Smith, servers: Sequence[Server]) -> None:
        self._smith, self._servers = smith, servers
        self._commands: list[str] = []

    def update(self) -> None:
        while self._commands:
            self._smith.remove_command(self._commands.pop())
        for server in self._servers:
            for prompt in server.catalogue.prompts if server.catalogue else ():
                name = names.of_tool(server.name, prompt.name)
                about = " ".join(f"{_usage(prompt)} {prompt.description or prompt.title or ''}".split())[:200]
                self._smith.add_command(name, about, partial(self._send, name, server, prompt))
                self._commands.append(name)

    async def _send(self, name: str, server: Server, prompt: "types.Prompt", line: str) -> None:
        wanted = prompt.arguments or []
        values, rest = bind(line, [argument.name for argument in wanted])
        for argument in wanted:
            if argument.required and argument.name not in values:
                answer = await self._smith.ask(": ".join(filter(None, [argument.name, argument.description])))
                if not answer:
                    raise SmithError(f'/{name} needs "{argument.name}". Write /{name} {_usage(prompt)}')
                values[argument.name] = answer
        result = await server.ask(lambda to: to.client.get_prompt(prompt.name, values))
        text = await asyncio.to_thread(_text, result.messages)
        if not text.strip():
            raise SmithError(f'The MCP server "{server.name}" gave an empty prompt.')
        self._smith.send(f"{text}\n\n{rest}".strip())


def bind(line: str, wanted: Sequence[str]) -> tuple[dict[str, str], str]:
    """Values by `name=value` or by position, and the text left over. The last position takes the rest of the line."""
    values: dict[str, str] = {}
    for name in wanted:
        if named := re.search(rf"(?<!\S){re.escape(name)}=(?:{_WORD.pattern})", line):
            values[name], line = _value(named), line[: named.start()] + line[named.end() :]
    unnamed = [name for name in wanted if name not in values]
    for name in unnamed:
        if word := _WORD.search(line):
            takes_rest = name == unnamed[-1] and line[word.end() :].strip()
            values[name], line = (line.strip(), "") if takes_rest else (_value(word), line[word.end() :])
    return values, line.strip()


def _value(match: re.Match[str]) -> str:
    return next(group for group in match.groups() if group is not None)


def _usage(prompt: "types.Prompt") -> str:
    return " ".join(f"<{each.name}>" if each.required else f"[{each.name}]" for each in prompt.arguments or ())


def _text(messages: Sequence["types.PromptMessage"]) -> str:
    is_dialogue = any(message.role != "user" for message in messages)
    paragraphs = []
    for message in messages:
        part = results.part_of(message.content)
        text = part if isinstance(part, str) else "[Left out: a picture.]"
        paragraphs.append(f"{message.role.capitalize()}: {text}" if is_dialogue else text)
    return "\n\n".join(paragraphs)
