"""The menu that follows a `/command` or an `@path` as it is typed."""

import asyncio
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from smith_tui.ui.composer.buffer import Buffer
from smith_tui.ui.composer.file_index import FileIndex
from smith_tui.ui.composer.mention import Mention, spell
from smith_tui.ui.composer.menu import Choice, Menu
from smith_tui.ui.composer.ranking import matched

Commands = Callable[[], Sequence[tuple[str, str]]]
"""Gives each command's name and description."""

_COMMAND = re.compile(r"/([^\s/]*)")


class Completion:
    def __init__(self, folder: Path, commands: Commands, changed: Callable[[], None]) -> None:
        self.menu: Menu | None = None
        self._folder, self._commands, self._changed = folder, commands, changed
        self._files = FileIndex(folder)
        self._mention: Mention | None = None
        self._answered: Mention | None = None
        """What the menu's paths were found for. While a search runs, the last menu stays up."""
        self._search: asyncio.Task[None] | None = None
        self._awaiting: Buffer | None = None
        """Gets the best path when the search ends, unless another key comes first."""

    def move_to(self, folder: Path) -> None:
        self._folder, self._files = folder, FileIndex(folder)

    def follow(self, buffer: Buffer) -> None:
        earlier, menu = self._mention, self.menu
        self.close()
        if command := _COMMAND.fullmatch(buffer.text):
            self.menu = self._command_menu(command[1].lower())
        elif mention := Mention.at(buffer.text, buffer.cursor):
            self._mention, self.menu = mention, menu if earlier else None
            if not earlier:
                self._files.refresh()
            self._search = asyncio.create_task(self._find(mention))

    def close(self) -> None:
        if self._search:
            self._search.cancel()
        self.menu = self._mention = self._answered = self._search = self._awaiting = None

    def stop(self) -> None:
        self.close()
        self._files.stop()

    def tab(self, buffer: Buffer) -> bool:
        """Put the selected choice in the text. False if nothing is being completed."""
        if not (self.menu or self._mention):
            return False
        self._choose(buffer)
        return True

    def enter(self, buffer: Buffer) -> bool:
        """Complete what is unfinished. False if the message should now be sent."""
        mention = self._mention
        if not self.menu or (mention and not self.menu.moved and mention.is_whole(self._folder)):
            return False
        return self._choose(buffer) and bool(mention)

    def _choose(self, buffer: Buffer) -> bool:
        """False if there is nothing to choose."""
        if self._mention and self._mention != self._answered:
            # The key came before the search ended, and must not take a choice meant for fewer letters.
            if not self._files.is_quick(self._mention.query):
                self._awaiting = buffer
                return True
            self._show(self._mention, self._files.find_now(self._mention.query))
        if not (self.menu and self.menu.choices):
            return False
        self._accept(self.menu.choices[self.menu.selected], buffer)
        return True

    def _accept(self, choice: Choice, buffer: Buffer) -> None:
        if mention := self._mention:
            before, after = spell(choice.label)
            spaced = before.endswith(" ") and buffer.text.startswith(" ", mention.end)
            buffer.replace(mention.start, mention.end + spaced, before + after)
            buffer.move_to(mention.start + len(before))
        else:
            buffer.replace_all(f"{choice.label} ")
        self.follow(buffer)

    def _command_menu(self, query: str) -> Menu | None:
        found = []
        for name, description in self._commands():
            label = "/" + name.removeprefix("/")
            if (start := label.lower().find(query, 1)) > 0:
                choice = Choice(label, description, frozenset(range(start, start + len(query))))
                found.append((start > 1, len(label) > len(query) + 1, choice))
        return Menu([choice for *_, choice in sorted(found, key=lambda item: item[:2])]) if found else None

    async def _find(self, mention: Mention) -> None:
        async for paths in self._files.find(mention.query):
            self._show(mention, paths)
            if buffer := self._awaiting:
                self._awaiting = None
                self._choose(buffer)
            self._changed()

    def _show(self, mention: Mention, paths: Sequence[str]) -> None:
        if self.menu and self.menu.moved and self._answered == mention:
            return  # the user is already choosing
        choices = [Choice(path, matched=matched(mention.query, path)) for path in paths]
        self.menu = Menu(choices, self._files.note, of_paths=True) if choices or self._files.note else None
        self._answered = mention
