"""All that a command line may run or plainly names, at any depth: what deny rules are held against."""

import glob
import os
import re
from collections.abc import Iterator
from itertools import dropwhile, islice
from pathlib import Path

from smith_tui.agent.rules.programs import SHELLS, inner_commands, inner_scripts, name_of, risky_option
from smith_tui.agent.rules.script import is_harmless, parse
from smith_tui.agent.rules.words import Redirection, Words, spread_braces, unquote
from smith_tui.model.frozen import frozen

_KEYWORDS = frozenset({"if", "then", "elif", "else", "while", "until", "do", "!", "{"})
_OPEN_NO_FILE = frozenset({"echo", "printf", "ls", "test", "[", "[[", "stat"})
_CHANGE_EVERY_FILE = frozenset({"rm", "mv", "tee", "touch", "truncate", "chmod", "chown", "shred", "unlink", "rmdir"})
_CHANGE_LAST_FILE = frozenset({"cp", "ln", "install"})
_MAX_FOLDERS = 8
_MAX_GLOB_MATCHES = 2000


class TooTangled(Exception):
    """Following the command to its end would take too long."""


@frozen
class Reach:
    commands: tuple[Words, ...]
    """Without their quotes."""
    redirections: tuple[Redirection, ...]

    def files(self, folder: Path) -> Iterator[tuple[str, bool]]:
        """Each absolute path that it names, and whether it would change that file."""
        folders = [str(folder)]
        for words in self.commands:
            if words[0] in ("cd", "pushd") and len(folders) < _MAX_FOLDERS:
                target = _expand(words[-1] if words[1:] else "~")
                folders += {os.path.join(start, target) for start in (folders[0], folders[-1])} - set(folders)
        redirected = {(unquote(one.target), ">" in one.operator) for one in self.redirections if not is_harmless(one)}
        named = {name for words in self.commands for name in _arguments(words)}
        for start in folders:
            yield from ((os.path.join(start, _expand(name)), changes) for name, changes in redirected)
            for name, changes in named:
                # An argument counts only if it exists: most words are not meant as files.
                yield from ((path, changes) for path in _existing(start, _expand(name)))
                if changes and name:
                    yield os.path.join(start, _expand(name)), True


def reach_of(text: str) -> Reach:
    """Raises `TooTangled`."""
    commands: dict[Words, None] = {}
    redirections: list[Redirection] = []
    seen: set[str | Words] = set()
    waiting: list[Iterator[str | Words]] = [iter([text])]
    inputs: list[str] = []
    feeds_a_shell = False
    allowance = 100_000 + 6 * len(text)
    while waiting:
        item = next(waiting[-1], None)
        if item is None:
            waiting.pop()
            continue
        if (allowance := allowance - (len(item) if isinstance(item, str) else sum(map(len, item)))) < 0:
            raise TooTangled
        if not item or item in seen:
            continue
        seen.add(item)
        if isinstance(item, str):
            script = parse(item)
            redirections += script.pieces.redirections
            inputs += script.inputs
            waiting += [iter(script.fragments), map(_as_run, script.pieces.commands)]
        else:
            commands[item] = None
            waiting += [inner_commands(item), inner_scripts(item)]
            feeds_a_shell |= _runs_its_input(item)
            if name_of(item) in ("echo", "printf"):
                inputs += [text.replace("\\n", "\n") for text in (" ".join(item[1:]), *item[1:])]
        if feeds_a_shell and inputs:
            waiting.append(iter(inputs))
            inputs = []
    return Reach(tuple(commands), tuple(redirections))


def _as_run(words: Words) -> Words:
    command = dropwhile(_KEYWORDS.__contains__, words)
    return tuple(unquote(word) for braced in command for word in spread_braces(braced))


def _runs_its_input(words: Words) -> bool:
    operands = [word for word in words[1:] if not word.startswith(("-", "/dev/", "<("))]
    is_shell = name_of(words) in SHELLS and (not operands or "-s" in words)
    return is_shell or name_of(words) in ("ssh", "eval")


def _arguments(words: Words) -> Iterator[tuple[str, bool]]:
    name = name_of(words)
    if name in _OPEN_NO_FILE:
        return
    changes_all = name in _CHANGE_EVERY_FILE or (name == "sed" and bool(risky_option(words)))
    for index, word in enumerate(words[1:], 1):
        if word.startswith("--exclude") or words[index - 1] in ("--exclude", "--exclude-dir"):
            continue
        if not word.startswith("-"):
            yield word, changes_all or (name in _CHANGE_LAST_FILE and index == len(words) - 1)
        # As in --file=.env, if=.env, -d @.env and HEAD:.env.
        if (tail := re.split("[=@:]", word)[-1]) != word:
            yield tail, word.startswith("of=")


def _expand(name: str) -> str:
    name = re.sub(r"^\$(PWD|\{PWD\})(?=/|$)", ".", name)
    return re.sub(r"^(~|\$HOME|\$\{HOME\})(?=/|$)", lambda _: str(Path.home()), name)


def _existing(folder: str, name: str) -> Iterator[str]:
    path = os.path.join(folder, name)
    if name and os.path.lexists(path):
        yield path
    parent, last = os.path.split(path)
    if re.search(r"[*?[]", last) and len(last) < 256 and os.path.isdir(parent):
        yield from islice(glob.iglob(os.path.join(glob.escape(parent), last)), _MAX_GLOB_MATCHES)
