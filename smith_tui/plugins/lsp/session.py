"""A running language server: the handshake, the documents that it has open, and their diagnostics."""

import asyncio
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from smith_tui.plugins._server_process import ServerProcess
from smith_tui.plugins.lsp import documents
from smith_tui.plugins.lsp.listing import KNOWN_KINDS
from smith_tui.plugins.lsp.rpc import Json, Rpc

_MAX_OPEN = 32
_SETTLE = 0.2
"""Seconds to wait for more, since some servers publish a file's syntax errors before its other problems."""
_NEEDS_NO_ANSWER = ("window/workDoneProgress/create", "window/showMessageRequest", "client/registerCapability")
_CAPABILITIES = {
    "general": {"positionEncodings": documents.ENCODINGS},
    "workspace": {
        "configuration": True,
        "workspaceFolders": True,
        "symbol": {"symbolKind": KNOWN_KINDS},
        "didChangeConfiguration": {},
        "didChangeWatchedFiles": {},
    },
    "textDocument": {
        "synchronization": {"didSave": True},
        "publishDiagnostics": {"versionSupport": True},
        "diagnostic": {},
        "definition": {"linkSupport": True},
        "implementation": {"linkSupport": True},
        "references": {},
        "hover": {"contentFormat": ["markdown", "plaintext"]},
        "documentSymbol": {"hierarchicalDocumentSymbolSupport": True, "symbolKind": KNOWN_KINDS},
        "callHierarchy": {},
    },
}


@dataclass
class _Document:
    text: str
    version: int
    diagnostics: list[Json] = field(default_factory=list)
    published: asyncio.Future[None] = field(default_factory=asyncio.Future)
    published_at: float = 0


class Session:
    def __init__(self, process: ServerProcess, folder: Path, settings: Json, places: documents.Places) -> None:
        self.places = places
        self.rpc = Rpc(process, self._hear)
        self.capabilities: Json = {}
        self.encoding = "utf-16"
        self.lock = asyncio.Lock()
        """Held while the server is asked about a text, so that no other is put in its place."""
        self._folder, self._settings = folder, settings
        self._folders = [{"uri": places.uri(folder), "name": folder.name}]
        self._open: dict[Path, _Document] = {}
        self._version = 0

    async def begin(self, options: Json) -> None:
        greeting = {
            "processId": os.getpid(),
            "clientInfo": {"name": "smith"},
            "rootUri": self.places.uri(self._folder),
            "workspaceFolders": self._folders,
            "initializationOptions": options,
            "capabilities": _CAPABILITIES,
        }
        self.capabilities = dict((await self.rpc.request("initialize", greeting))["capabilities"])
        if self.capabilities.get("positionEncoding") in documents.ENCODINGS:
            self.encoding = self.capabilities["positionEncoding"]
        self.rpc.notify("initialized", {})
        self.rpc.notify("workspace/didChangeConfiguration", {"settings": self._settings})

    def can(self, provider: str) -> bool:
        return self.capabilities.get(provider) not in (None, False)

    def show(self, path: Path, text: str | None, *, saved: bool = False) -> None:
        """Have the server take this as the file's text. None closes the file."""
        known, name = self._open.pop(path, None), {"uri": self.places.uri(path)}
        if text is None:
            if known:
                self.rpc.notify("textDocument/didClose", {"textDocument": name})
            return
        if known and known.text == text:
            self._open[path] = known
            return
        self._version += 1
        self._open[path], versioned = _Document(text, self._version), {**name, "version": self._version}
        if known:
            self.rpc.notify("textDocument/didChange", {"textDocument": versioned, "contentChanges": [{"text": text}]})
        else:
            item = {**versioned, "languageId": documents.language_of(path), "text": text}
            self.rpc.notify("textDocument/didOpen", {"textDocument": item})
        sync = self.capabilities.get("textDocumentSync")
        save = sync.get("save") if isinstance(sync, dict) else bool(sync)  # the older form, a number, implies saves
        if saved and save not in (None, False):
            wanted = {"text": text} if isinstance(save, dict) and save.get("includeText") else {}
            self.rpc.notify("textDocument/didSave", {"textDocument": name, **wanted})
        if len(self._open) > _MAX_OPEN:
            self.show(next(iter(self._open)), None)

    async def catch_up(self, *, but: frozenset[Path] = frozenset()) -> None:
        """The server does not look at the disk for an open file, which a command or an editor may have changed."""
        paths = [path for path in self._open if path not in but]
        texts = await asyncio.to_thread(lambda: [self.places.text(path) for path in paths])
        for path, text in zip(paths, texts, strict=True):
            self.show(path, text, saved=True)

    async def diagnostics(self, path: Path) -> list[Json]:
        """For the text that was last shown. It has no time limit of its own."""
        document, clock = self._open[path], asyncio.get_running_loop().time
        if self.can("diagnosticProvider"):
            options = self.capabilities["diagnosticProvider"]
            name = (
                {"identifier": options["identifier"]} if isinstance(options, dict) and "identifier" in options else {}
            )
            report = await self.rpc.request(
                "textDocument/diagnostic", {"textDocument": {"uri": self.places.uri(path)}, **name}
            )
            return list(report["items"])
        await self.rpc.wait_for(document.published)
        while (left := document.published_at + _SETTLE - clock()) > 0:
            await asyncio.sleep(left)
        return document.diagnostics

    def _hear(self, method: str, params: Any) -> Any:
        if method == "textDocument/publishDiagnostics":
            return self._published(params)
        if method == "workspace/configuration":
            return [_section(self._settings, item.get("section")) for item in params["items"]]
        if method == "workspace/workspaceFolders":
            return self._folders
        if method in _NEEDS_NO_ANSWER:
            return None
        raise LookupError  # this includes workspace/applyEdit: only the gate changes files

    def _published(self, params: Json) -> None:
        path = self.places.path(params["uri"])
        if path and (document := self._open.get(path)) and params.get("version") in (None, document.version):
            document.diagnostics, document.published_at = list(params["diagnostics"]), asyncio.get_running_loop().time()
            if not document.published.done():
                document.published.set_result(None)


def _section(settings: Any, name: str | None) -> Any:
    for key in name.split(".") if name else ():
        settings = settings.get(key) if isinstance(settings, dict) else None
    return settings
