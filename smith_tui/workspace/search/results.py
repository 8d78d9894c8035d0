"""What a search finds, and its honest account of what it left out."""

from dataclasses import dataclass
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

Item = TypeVar("Item")


class Line(NamedTuple):
    path: str
    number: int
    text: str
    is_match: bool
    """False for context."""


@dataclass(frozen=True, slots=True)
class Found(Generic[Item]):
    root: Path
    """The folder that paths are relative to."""
    items: tuple[Item, ...]
    notices: tuple[str, ...]
    """Sentences for the model: a limit that was reached, and what was skipped."""
