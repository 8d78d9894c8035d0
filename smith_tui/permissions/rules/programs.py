"""What is known of particular programs: which run other commands, and which options change what they are."""

import re
from collections.abc import Iterator

from smith_tui.model.frozen import frozen
from smith_tui.permissions.rules.inline_scripts import AWKS, SEDS, effects
from smith_tui.permissions.rules.words import Words, is_assignment


@frozen
class Wrapper:
    """A program that runs the command given in its arguments."""

    valued: str = ""
    """The short options that take a value."""
    operands: int = 0
    """How many other words come before the command."""


SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh", "ash", "fish", "csh", "tcsh", "su", "source", "."})

_WRAPPERS = {
    **dict.fromkeys(("builtin", "busybox", "command", "coproc", "nohup", "setsid", "unbuffer", "eval"), Wrapper()),
    "caffeinate": Wrapper("tw"),
    "chroot": Wrapper(operands=1),
    "chrt": Wrapper(operands=1),
    "doas": Wrapper("uC"),
    "env": Wrapper("uCPSa"),
    "exec": Wrapper("a"),
    "flock": Wrapper("wE", operands=1),
    "gtimeout": Wrapper("ks", operands=1),
    "ionice": Wrapper("cn"),
    "nice": Wrapper("n"),
    "parallel": Wrapper("jaInNS"),
    "ssh": Wrapper("bcDEeFIiJLlmOopRSWw", operands=1),
    "stdbuf": Wrapper("ioe"),
    "strace": Wrapper("eopsuE"),
    "sudo": Wrapper("ugChDpRrTtU"),
    "taskset": Wrapper(operands=1),
    "time": Wrapper("fo"),
    "timeout": Wrapper("ks", operands=1),
    "watch": Wrapper("n"),
    "xargs": Wrapper("adEIJLnPs"),
}
# They run a project's own tools, so a rule that names the runner is taken at its word.
_RUNNERS = {
    **dict.fromkeys(("npx", "uvx", "bunx", "uv run", "npm exec"), Wrapper("pw")),
    **dict.fromkeys(("poetry run", "pipenv run", "pdm run", "pnpm exec", "yarn exec", "bundle exec"), Wrapper()),
}
# These hand their words to a shell again.
_REPARSING = frozenset({"eval", "watch", "ssh", "parallel", "trap"})
# What these run or set cannot be told from the start of the command.
_OPAQUE = (
    SHELLS
    | _REPARSING
    | {"xargs", "script", "alias", "hash", "enable", "set", "shopt", "export", "declare", "typeset", "local"}
    | {"readonly", "unset", "let", "read", "mapfile", "readarray", "getopts", "fc", "bind", "complete", "compgen"}
)
_RUNNING_OPTIONS = {
    "find": r"-(exec|ok)(dir)?",
    **dict.fromkeys(("fd", "fdfind"), r"-[A-Za-z]*[xX]|--exec(-batch)?"),
}
_IN_PLACE_OPTIONS = {
    **dict.fromkeys(SEDS, r"-[A-Za-z]*[iI]|--i"),
    **dict.fromkeys(("perl", "ruby"), r"-[acdglnpsStTuUvwWX\d]*i"),
    **dict.fromkeys(AWKS, r"-i|--inc"),
    **dict.fromkeys(("yq", "clang-format"), r"-[A-Za-z]*i$|--inplace"),
    **dict.fromkeys(("gofmt", "goimports", "shfmt"), r"-w$"),
}
_ANY_IN_PLACE_OPTION = r"--(in-place|write|fix)(=|$)"
# Options that make an everyday program run code, set a variable or write a file.
_RISKY_OPTIONS = {
    **{name: _IN_PLACE_OPTIONS[name] for name in (*SEDS, *AWKS, "perl", "ruby", "yq")},
    "find": r"-(exec(dir)?|ok(dir)?|delete|fprint[0f]?|fls)$",
    **dict.fromkeys(("fd", "fdfind"), r"-[A-Za-z]*[xX]|--exec"),
    "git": r"--(output|exec|upload-pack|receive-pack|ext-diff|extcmd|open-files|config)|-O",
    "rg": r"--(pre(=|$)|hostname-bin)",
    "sort": r"-[A-Za-z]*o|--(o|co)",
    "tree": r"-[A-Za-z]*[oR]",
    "tar": r"-[A-Za-z]*[IF]|--(to-c|use-c|checkpoint-a|rsh|info-s|new-v)",
    "go": r"--?(exec|toolexec|vettool)",
    "env": r"-[A-Za-z]*S|--s",
    "flock": r"-c|--command",
    "time": r"-[A-Za-z]*o|--o",
    "printf": r"-v",
    "test": r"-v",
    "wait": r"-[a-z]*p",
    "jobs": r"-[a-z]*x",
}
_GIT_VALUED = ("-C", "-c", "--git-dir", "--work-tree", "--namespace")


def name_of(words: Words) -> str:
    return words[0].rpartition("/")[2]


def is_opaque(words: Words) -> bool:
    return name_of(words) in _OPAQUE


def has_risky_options(words: Words) -> bool:
    """Whether the program has such options at all."""
    return name_of(words) in _RISKY_OPTIONS


def risky_option(words: Words) -> str:
    name = name_of(words)
    if name == "git" and "-c" in words[: _git_subcommand(words)]:
        return "-c"
    if any(effect.kind != "reads" for effect in effects(name, words[1:])):
        return "with this script"
    if name == "uniq" and sum(not word.startswith("-") and not word.isdigit() for word in words[1:]) > 1:
        return "with two files"
    pattern = _RISKY_OPTIONS.get(name)
    return next((word for word in words[1:] if pattern and re.match(pattern, word)), "")


def edits_in_place(words: Words) -> bool:
    options = (_ANY_IN_PLACE_OPTION, _IN_PLACE_OPTIONS.get(name_of(words)))
    return any(re.match(option, word) for option in options if option for word in words[1:])


def runner_length(words: Words) -> int:
    """How many words name a runner such as `uv run`; 0 if it is none."""
    name = name_of(words)
    return 1 if name in _RUNNERS else 2 if " ".join((name, *words[1:2])) in _RUNNERS else 0


def wrapped_starts(words: Words) -> list[int]:
    """Where the command behind an assignment, a wrapper or a runner may start. The last place is the surest."""
    if is_assignment(words[0]):
        return [index for index, word in enumerate(words) if not is_assignment(word)][:1]
    name, first = name_of(words), runner_length(words)
    wrapper = _RUNNERS[" ".join((name, *words[1:first]))] if first else _WRAPPERS.get(name)
    if not wrapper or (name == "command" and words[1:2] in (("-v",), ("-V",))):
        return []
    starts: list[int] = []
    operands, is_value, may_be_value = wrapper.operands, False, False
    for index in range(first or 1, len(words)):
        word = words[index]
        if is_value:
            is_value = False
        elif word.startswith("--"):
            may_be_value = word != "--" and "=" not in word
        elif word.startswith("-"):
            valued = [at for at, letter in enumerate(word) if letter in wrapper.valued]
            is_value, may_be_value = valued[:1] == [len(word) - 1], False
        elif may_be_value:
            starts += [index + operands] if index + operands < len(words) else []
            may_be_value = False
        elif operands:
            operands -= 1
        else:
            return [*starts, index]
    return starts


def inner_commands(words: Words) -> Iterator[Words]:
    """The commands that this one runs in turn, and other spellings of itself."""
    name = name_of(words)
    for start in wrapped_starts(words):
        yield words[start:]
    if name == "git" and (start := _git_subcommand(words)) > 1:
        yield (name, *words[start:])
    for index, word in enumerate(words if name in _RUNNING_OPTIONS else ()):
        if re.fullmatch(_RUNNING_OPTIONS[name], word):
            rest = words[index + 1 :]
            yield rest[: next((at for at, word in enumerate(rest) if word in (";", "+")), None)]


def inner_scripts(words: Words) -> Iterator[str]:
    """The arguments that a shell will take as code."""
    name = name_of(words)
    yield from (effect.text for effect in effects(name, words[1:]) if effect.kind == "runs")
    if name in _REPARSING:
        yield from (" ".join(words[start:]) for start in wrapped_starts(words))
    if name in ("trap", "alias"):
        yield from (word.partition("=")[2] if name == "alias" else word for word in words[1:])
    if name in SHELLS or name in ("flock", "script", "env"):
        option = r"(?:-[A-Za-z]*S|--split-string=?)(.*)" if name == "env" else r"-[A-Za-z]*c[A-Za-z]*|--command=?(.*)"
        for index, word in enumerate(words):
            if found := re.fullmatch(option, word, re.DOTALL):
                yield from filter(None, (found[1], *words[index + 1 :]))
                return


def _git_subcommand(words: Words) -> int:
    index = 1
    while index < len(words) and words[index].startswith("-"):
        index += 2 if words[index] in _GIT_VALUED else 1
    return index
