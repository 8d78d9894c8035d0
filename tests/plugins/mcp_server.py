"""A server made with the official SDK. Usage: mcp_server.py [EXTRA_TOOLS [PORT]]"""

import os
import sys

import anyio
from mcp.server import MCPServer

server = MCPServer("sample", instructions="Be loud.", log_level="ERROR")


@server.tool()
def shout(text: str) -> str:
    return text.upper()


@server.tool()
def die() -> str:
    os._exit(7)


@server.tool()
async def hang() -> str:
    await anyio.sleep(300)


@server.resource("note://first")
def note() -> str:
    return "the first note"


@server.prompt()
def review(code: str) -> str:
    return f"Review {code} with care."


for number in range(int(sys.argv[1]) if sys.argv[1:] else 0):
    server.add_tool(lambda: "done", name=f"tool{number}", description="Feeds penguins" if number == 7 else "Other")

server.run("streamable-http", port=int(sys.argv[2])) if sys.argv[2:] else server.run()
