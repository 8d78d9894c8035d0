"""The `lsp` tool, plain and in the `claude` dialect."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from smith_tui.api import Answer, Arguments, FileView, Smith, Tool, tool
from smith_tui.plugins.lsp.questions import Kind, Operation, Question, answer
from smith_tui.plugins.lsp.server import Server

_CLAUDE: dict[str, Kind] = {
    "goToDefinition": "definition",
    "findReferences": "references",
    "hover": "hover",
    "documentSymbol": "symbols",
    "workspaceSymbol": "workspace_symbols",
    "goToImplementation": "implementation",
    "prepareCallHierarchy": "callable",
    "incomingCalls": "callers",
    "outgoingCalls": "callees",
}


class LspArguments(Arguments):
    operation: Operation
    path: str = Field(description="For workspace_symbols, any file in the language")
    line: int | None = Field(None, description="From 1. Not needed for symbols or workspace_symbols")
    symbol: str = Field("", description="The name on that line; for workspace_symbols, the name to seek")
    column: int | None = Field(None, description="From 1, in place of symbol")


class ClaudeLspArguments(Arguments):
    operation: Literal[
        "goToDefinition",
        "findReferences",
        "hover",
        "documentSymbol",
        "workspaceSymbol",
        "goToImplementation",
        "prepareCallHierarchy",
        "incomingCalls",
        "outgoingCalls",
    ]
    path: str = Field(alias="filePath")
    line: int | None = Field(None, description="From 1")
    character: int | None = Field(None, description="From 1")
    query: str = Field("", description="For workspaceSymbol, the name to seek")


def lsp_tools(servers: Sequence[Server], smith: Smith) -> tuple[Tool, Tool]:
    extensions = " ".join(dict.fromkeys(each for server in servers for each in server.extensions))
    description = f"Ask a language server about a name in the code. Paths are path:line:column. For {extensions} files."

    @tool("lsp", description, subject=_subject)
    async def plain(arguments: LspArguments, files: FileView) -> Answer:
        question = Question(arguments.operation, arguments.path, arguments.line, arguments.column, arguments.symbol)
        return await answer(question, files, servers, smith)

    @tool("LSP", description, subject=_subject)
    async def claude(arguments: ClaudeLspArguments, files: FileView) -> Answer:
        kind = _CLAUDE[arguments.operation]
        query = arguments.query if kind == "workspace_symbols" else ""
        return await answer(
            Question(kind, arguments.path, arguments.line, arguments.character, query), files, servers, smith
        )

    return plain, claude


def _subject(arguments: LspArguments | ClaudeLspArguments) -> str:
    name = arguments.symbol if isinstance(arguments, LspArguments) else arguments.query
    place = f"{arguments.path}:{arguments.line}" if arguments.line else arguments.path
    return " ".join(filter(None, [arguments.operation, name, place]))
