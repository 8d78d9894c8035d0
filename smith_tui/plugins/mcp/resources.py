"""The tools that list and read servers' resources."""

import asyncio
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote, urlsplit

from pydantic import Field

from smith_tui.api import Answer, Arguments, ExternalCall, FileView, Progress, Smith, Tool, ToolError, counted, tool
from smith_tui.plugins.mcp import names, results
from smith_tui.plugins.mcp.server import Server


class ListArguments(Arguments):
    server: str | None = Field(None, description="Only this server's")


class ReadArguments(Arguments):
    server: str
    uri: str = Field(description="A listed URI, or a listed template filled in")


def resource_tools(servers: Sequence[Server], smith: Smith) -> list[tuple[Tool, Tool]]:
    """Each plain tool, with the `claude` dialect's."""

    def having(name: str | None) -> list[Server]:
        able = [server for server in servers if server.catalogue and server.catalogue.has_resources]
        if found := [server for server in able if not name or name in (server.name, names.of_server(server.name))]:
            return found
        raise ToolError(f'No server "{name}" has resources. These do: {", ".join(each.name for each in able)}.')

    async def list_them(arguments: ListArguments, files: FileView) -> ExternalCall:
        chosen = having(arguments.server)

        async def run(progress: Progress) -> Answer:
            lines = [line for listing in await asyncio.gather(*map(_listing, chosen)) for line in listing]
            text = await asyncio.to_thread(smith.cap, "\n".join(lines))
            return Answer(text or "There are no resources.", counted(len(lines), "line"))

        return ExternalCall("list_mcp_resources", run, ask=False)

    async def read_one(arguments: ReadArguments, files: FileView) -> ExternalCall:
        server, uri = having(arguments.server or "?")[0], arguments.uri
        if uri.lower().startswith("file:") and smith.is_denied(Path(unquote(urlsplit(uri).path)).resolve()):
            raise ToolError(f"{uri} is a file that a deny rule covers.")

        async def run(progress: Progress) -> Answer:
            result = await server.ask(lambda to: to.client.read_resource(uri))
            return await asyncio.to_thread(results.of_resource, result.contents, smith.cap)

        name, others = names.of_tool(server.name, "resource"), names.spellings(server.name, "resource")
        return ExternalCall(name, run, uri, f'Read {uri} from "{server.name}".', also_named=others)

    lists = "List the resources and resource templates of MCP servers: server, URI, then what it is."
    reads = "Read one resource of an MCP server."
    return [
        (tool("list_mcp_resources", lists)(list_them), tool("ListMcpResourcesTool", lists)(list_them)),
        (
            tool("read_mcp_resource", reads, subject=lambda arguments: str(arguments.uri))(read_one),
            tool("ReadMcpResourceTool", reads, subject=lambda arguments: str(arguments.uri))(read_one),
        ),
    ]


async def _listing(server: Server) -> list[str]:
    try:
        found = await server.ask(lambda to: to.resources())
    except ToolError as error:
        return [f"[{error}]"]
    return [
        f"{server.name}  {each.uri if hasattr(each, 'uri') else each.uri_template}  "
        + " ".join(": ".join(filter(None, [each.title or each.name, each.description])).split())[:300]
        for each in found
    ]
