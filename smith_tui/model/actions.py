"""What a tool may plan. Only the gate carries a plan out."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path

from smith_tui.model.changes import ChangeSet
from smith_tui.model.messages import Image

Progress = Callable[[str], None]
"""Shows more output under a running call."""


@dataclass(frozen=True, slots=True)
class Answer:
    """A result that goes straight back to the model."""

    text: str
    summary: str = ""
    """A few words for the call's line in the chat, such as "7 matches"."""
    images: tuple[Image, ...] = ()
    is_error: bool = False


@dataclass(frozen=True, slots=True)
class Command:
    """A shell command."""

    text: str
    folder: Path
    timeout: float = 600
    """Seconds."""
    runner: "Callable[[Command, Progress], Awaitable[Answer]] | None" = None
    """Runs it in place of the core's shell, once allowed. It is given the command as the user approved it."""


@dataclass(frozen=True, slots=True)
class ExternalCall:
    """Anything else with an effect: a description, and a coroutine for the gate to run."""

    name: str
    """What rules call it: `name` or `name(subject)`."""
    run: Callable[[Progress], Awaitable[Answer | ChangeSet]]
    subject: str = ""
    detail: str = ""
    """Shown whole in the review."""
    ask: bool = True


Action = Answer | ChangeSet | Command | ExternalCall
