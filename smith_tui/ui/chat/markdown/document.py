"""Markdown text that grows at its end."""

from smith_tui.ui.chat.blocks import Block
from smith_tui.ui.chat.markdown.code import Code
from smith_tui.ui.chat.markdown.splitter import PROSE_CHARACTERS, Splitter


class Document:
    """Its blocks depend only on the text, however that arrived. Nothing is split until they are asked for."""

    __slots__ = ("_blocks", "_partial", "_pieces", "_role", "_splitter", "_taken", "size")

    def __init__(self, text: str = "", role: str = "text") -> None:
        self.size = len(text)
        self._role = role
        self._pieces = [text]
        self._taken = 0
        self._partial = ""
        self._splitter: Splitter | None = None
        self._blocks: list[Block] | None = None

    @property
    def text(self) -> str:
        return "".join(self._pieces)

    def append(self, text: str) -> None:
        self._pieces.append(text)
        self.size += len(text)
        self._blocks = None

    def blocks(self) -> list[Block]:
        if self._blocks is None:
            splitter = self._splitter = self._splitter or Splitter(self._role)
            fresh = "".join(self._pieces[self._taken :])
            self._pieces[self._taken :] = [fresh]
            self._taken += 1
            *whole, partial = (self._partial + fresh).split("\n")
            for line in whole:
                splitter.add(_add_overflow(line, splitter).removesuffix("\r"))
            self._partial = _add_overflow(partial, splitter)
            self._blocks = splitter.blocks + splitter.unfinished(self._partial.removesuffix("\r"))
        return self._blocks

    def code_blocks(self) -> list[str]:
        fences: list[list[str]] = []
        for block in self.blocks():
            if isinstance(block, Code):
                if not block.continues:
                    fences.append([])
                fences[-1].append(block.source)
        return ["\n".join(fence) for fence in fences]


def _add_overflow(line: str, splitter: Splitter) -> str:
    """Break an endless line of prose, which would be parsed anew for every frame. Returns what is left of it."""
    start = 0
    while len(line) - start > PROSE_CHARACTERS and not splitter.fence:
        limit = start + PROSE_CHARACTERS
        end = line.rfind(" ", limit - 100, limit) + 1 or limit
        splitter.add(line[start:end])
        start = end
    return line[start:]
