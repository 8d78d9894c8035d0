"""A slow tool with a raw JSON schema. It shows progress, and Esc cancels it at any `await`."""

import asyncio
from typing import Any

from smith_tui.api import Answer, ExternalCall, FileView, Progress, Smith, tool

SCHEMA = {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]}


@tool("wait_for_file", "Wait until a file exists.", schema=SCHEMA)
async def wait_for_file(arguments: dict[str, Any], files: FileView) -> ExternalCall:
    path = files.resolve(arguments["path"])

    async def run(progress: Progress) -> Answer:
        while not path.exists():
            progress(".")
            await asyncio.sleep(0.5)
        return Answer("It is there.")

    return ExternalCall("wait_for_file", run, subject=str(path))


def setup(smith: Smith) -> None:
    smith.add_tool(wait_for_file)
