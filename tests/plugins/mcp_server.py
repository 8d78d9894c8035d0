"""A server made with the official SDK. Usage: mcp_server.py [EXTRA_TOOLS [PORT]]"""

import asyncio
import os
import sys

import anyio
from mcp.server import MCPServer

server = MCPServer("sample", instructions="Be loud.", log_level="ERROR")
given_up = asyncio.Event()


@server.tool()
def shout(text: str) -> str:
    return text.upper()


@server.tool()
def die() -> str:
    os._exit(7)


@server.tool()
async def hang() -> str:
    try:
        await anyio.sleep(300)
    finally:
        given_up.set()


@server.tool()
async def cancelled() -> str:
    await given_up.wait()
    return "it was"


@server.resource("note://first")
def note() -> str:
    return "the first note"


@server.prompt()
def review(code: str) -> str:
    return f"Review {code} with care."


for number in range(int(sys.argv[1]) if sys.argv[1:] else 0):
    server.add_tool(lambda: "done", name=f"tool{number}", description="Feeds penguins" if number == 7 else "Other")

server.run("streamable-http", port=int(sys.argv[2])) if sys.argv[2:] else server.run()
