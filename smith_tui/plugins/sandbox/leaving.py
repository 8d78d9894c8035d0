"""How the model learns of the sandbox, and asks to leave it, in each dialect."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, Field

from smith_tui.api import Arguments, Call, Command, FileView, Smith, tool
from smith_tui.plugins.sandbox.options import Options

_WAYS_OUT = {
    "claude": "set dangerouslyDisableSandbox to true",
    "codex": 'set sandbox_permissions to "require_escalated" and give a justification',
}
_MAX_REASON = 300


class _Arguments(Arguments):
    command: str
    justification: str = Field(description="One sentence for the user: what it needs that the sandbox refuses")
    timeout: float = Field(600, description="Seconds", gt=0, allow_inf_nan=False)


@tool(
    "unsandboxed_bash",
    "Run one bash command outside the sandbox. The user is asked every time, so use it only for what the sandbox "
    "refuses.",
)
async def unsandboxed_bash(arguments: _Arguments, files: FileView) -> Command:
    return Command(arguments.command, files.folder, arguments.timeout)


def offer_ways_out(smith: Smith, options: Options) -> None:
    smith.add_prompt(_description(options))
    smith.add_tool(unsandboxed_bash)
    for dialect in ("pi", "cursor", *_WAYS_OUT):
        way = _WAYS_OUT.get(dialect, f"call {unsandboxed_bash.name}")
        smith.add_prompt(f"If a command needs more than the sandbox gives, {way}. That asks the user.", dialect=dialect)
    for dialect in _WAYS_OUT:
        smith.add_tool(unsandboxed_bash, dialect=dialect, listed=False)


def why_leave(call: Call) -> str:
    """The question for the user. Empty if the call does not ask to leave."""
    if not (
        call.name == unsandboxed_bash.name
        or argument(call, "dangerouslyDisableSandbox") is True
        or argument(call, "sandbox_permissions") == "require_escalated"
    ):
        return ""
    return "it would run outside the sandbox"


def justification(call: Call) -> tuple[str, ...]:
    said = " ".join(str(argument(call, "justification") or "").split())
    return (f"The model's reason: {said[:_MAX_REASON]}{'…' * (len(said) > _MAX_REASON)}",) if said else ()


def argument(call: Call, name: str) -> Any:
    """By the name that the model uses."""
    given = call.arguments.model_dump(by_alias=True) if isinstance(call.arguments, BaseModel) else call.arguments
    return given.get(name) if isinstance(given, Mapping) else None


def _description(options: Options) -> str:
    others = "".join(f", {path}" for path in options.writable)
    text = (
        f"Commands run in a sandbox. They can write only in the working folder{others} and $TMPDIR, which is private "
        "and which your file tools can only read. They cannot change .smith or git's hooks and config, or signal an "
        "earlier command's processes."
    )
    if not options.network:
        text += " They have no network beyond a loopback of their own."
    if options.rehearse:
        text += (
            " Each command runs on an overlay of the working folder, and its changes to files are then reviewed. "
            "It has no network there, its background processes end with it, and empty folders are not kept: "
            "for those, leave the sandbox. A command that changes .git is run again, without the overlay."
        )
    return text
