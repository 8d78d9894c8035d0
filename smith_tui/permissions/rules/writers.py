"""Which of its arguments an everyday program changes."""

import re
from collections.abc import Iterator
from itertools import pairwise

from smith_tui.permissions.rules import inline_scripts
from smith_tui.permissions.rules.programs import edits_in_place, name_of
from smith_tui.permissions.rules.words import Words

_CHANGE_EVERY_FILE = re.compile(
    r"rm|mv|tee|touch|truncate|ch(mod|own|grp)|shred|unlink|rmdir|sponge|ed|ex|vim?|dos2unix|unix2dos|rename"
    r"|git (rm|mv|restore|checkout)"
)
_COMPRESSORS = ("gzip", "gunzip", "bzip2", "bunzip2", "xz", "unxz")
_COPIERS = ("cp", "mv", "ln", "install", "rsync", "scp")
_OUTPUT_OPTIONS = {
    **dict.fromkeys(("sort", "shuf", "curl", "iconv", "tree", "pandoc", "patch", "time"), r"-[A-Za-z]*?o"),
    **dict.fromkeys(("cc", "gcc", "g++", "clang", "go", "rustc"), "-o"),
    "wget": r"-[A-Za-z]*?[Oo]",
    "tar": r"-?[a-zJ]*[cru][a-zJ]*f$",
    "find": r"-(?:fprint[0f]?|fls)$",
    "openssl": r"-(?:key)?out$",
    "dd": "of=",
}
_ANY_OUTPUT_OPTION = r"--out(?:put)?(?:-?file|-document)?(?:=|$)"


def changed(words: Words) -> Iterator[str]:
    """Names as they were written. Some may be no files."""
    name, operands = name_of(words), _operands(words)
    only_prints = any(re.fullmatch(r"-[a-z\d]*[clt][a-z\d]*|--(stdout|list|test)", word) for word in words)
    if _CHANGE_EVERY_FILE.fullmatch(name) or (name in _COMPRESSORS and not only_prints):
        yield from operands
    elif _CHANGE_EVERY_FILE.fullmatch(" ".join(words[:2])) or edits_in_place(words):
        yield from (word for word in words[1:] if not word.startswith("-"))
    elif name == "uniq":
        yield from operands[1:][-1:]
    elif name == "patch":
        yield from operands[:1]
    yield from _values(words, _ANY_OUTPUT_OPTION)
    yield from _values(words, _OUTPUT_OPTIONS[name]) if name in _OUTPUT_OPTIONS else ()
    yield from (effect.text for effect in inline_scripts.effects(name, words[1:]) if effect.kind == "writes")


def copies(words: Words) -> Iterator[tuple[str, str]]:
    """Each source that it copies, moves or links, with the target: a file, or a folder to put it in."""
    name, operands = name_of(words), _operands(words)
    if name not in _COPIERS:
        return
    targets = [] if name in ("rsync", "scp") else list(_values(words, r"-[A-Za-z]*?t|--t[a-z-]*=?"))
    if not targets:
        targets = ["."] if name == "ln" and len(operands) == 1 else operands[-1:]
    yield from ((source, target) for target in targets for source in operands if source != target)


def _operands(words: Words) -> list[str]:
    valued: Words = ("--exclude", "--include", "--suffix", "--mode", "--owner", "--group")
    valued += ("-m", "-o", "-g") if name_of(words) == "install" else ()
    return [word for before, word in pairwise(words) if word[:1] != "-" and before not in valued]


def _values(words: Words, option: str) -> Iterator[str]:
    """What follows an option, in its word or as the next."""
    for word, following in zip(words[1:], (*words[2:], ""), strict=False):
        if found := re.match(option, word):
            yield word[found.end() :] or following
