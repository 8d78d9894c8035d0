"""Shell completions, made from the flags themselves."""

import shlex
from collections.abc import Iterator

from smith_tui.cli.flags import PROVIDERS, parser
from smith_tui.model.frozen import frozen
from smith_tui.ui.theme import theme_names


@frozen
class _Flag:
    names: tuple[str, ...]
    help: str
    takes_value: bool
    values: str
    takes_file: bool


def script(shell: str) -> str:
    return "\n".join({"bash": _bash, "zsh": _zsh, "fish": _fish}[shell](list(_flags())))


def _flags() -> Iterator[_Flag]:
    usual = {"provider": PROVIDERS, "dialect": ("pi", "claude", "codex", "cursor"), "theme": theme_names()}
    for action in parser()._actions:
        if action.option_strings:
            values = action.choices or usual.get(action.dest, ())
            words = (action.help or "") % {"choices": ", ".join(values)}
            yield _Flag(
                tuple(action.option_strings), words, action.nargs != 0, " ".join(values), action.dest == "plugins"
            )


def _bash(flags: list[_Flag]) -> Iterator[str]:
    yield "_smith() {\n  local word=${COMP_WORDS[COMP_CWORD]}\n  case ${COMP_WORDS[COMP_CWORD-1]} in"
    for flag in flags:
        if flag.takes_value:
            source = "-f" if flag.takes_file else f"-W '{flag.values}'"
            yield f'    {"|".join(flag.names)}) COMPREPLY=($(compgen {source} -- "$word")) ;;'
    names = " ".join(name for flag in flags for name in flag.names)
    yield f"""    *) COMPREPLY=($(compgen -W 'doctor {names}' -- "$word")) ;;"""
    yield "  esac\n}\ncomplete -F _smith smith"


def _zsh(flags: list[_Flag]) -> Iterator[str]:
    yield "_smith() {\n  _arguments \\"
    for flag in flags:
        value = ":value:" + ("_files" if flag.takes_file else f"({flag.values})" if flag.values else " ")
        for name in flag.names:
            words = flag.help.replace(":", r"\:")
            yield f"    {shlex.quote(f'{name}[{words}]{value * flag.takes_value}')} \\"
    yield "    '1::prompt:(doctor)'\n}\ncompdef _smith smith"


def _fish(flags: list[_Flag]) -> Iterator[str]:
    yield "complete -c smith -f -n __fish_use_subcommand -a doctor"
    for flag in flags:
        names = " ".join(f"-l {name[2:]}" if name.startswith("--") else f"-s {name[1:]}" for name in flag.names)
        value = " -r -F" if flag.takes_file else f" -x -a '{flag.values}'" if flag.takes_value else ""
        yield f"complete -c smith {names}{value} -d {shlex.quote(flag.help)}"
