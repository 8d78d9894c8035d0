"""A list that is narrowed by typing, with a cursor and ticks."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from smith_tui.model.frozen import frozen

T = TypeVar("T")


@dataclass(eq=False)
class Choice(Generic[T]):
    value: T
    label: str
    detail: str = ""
    hidden: str = ""
    """More text in which a search finds it."""
    haystack: str = field(init=False)

    def __post_init__(self) -> None:
        self.haystack = f"{self.label}\n{self.detail}\n{self.hidden}".casefold()


@frozen
class Picked(Generic[T]):
    values: Sequence[T]
    key: str
    """`enter`, or one of the picker's extra keys."""

    @property
    def value(self) -> T:
        return self.values[0]


class Choices(Generic[T]):
    def __init__(self, choices: Iterable[Choice[T]], typed: Callable[[str], Choice[T]] | None = None) -> None:
        """`typed` turns the search text itself into a last choice."""
        self.all = list(choices)
        self.shown = list(self.all)
        self.ticked: list[Choice[T]] = []
        self.cursor = 0
        self._typed = typed
        self._query = ""
        self._matches = list(self.all)

    @property
    def current(self) -> Choice[T] | None:
        return self.shown[self.cursor] if self.shown else None

    def search(self, query: str) -> None:
        if query != self._query:
            pool = self._matches if query.startswith(self._query) else self.all
            self._query, self.cursor = query, 0
            self._matches = self._matching(pool)
            self._arrange()

    def extend(self, choices: Iterable[Choice[T]]) -> None:
        """The cursor stays on its choice."""
        current, added = self.current, list(choices)
        self.all += added
        self._matches += self._matching(added)
        self._arrange()
        self.cursor = self.shown.index(current) if current in self.shown else 0

    def move(self, step: int) -> None:
        """A single step wraps round."""
        if self.shown:
            last = len(self.shown) - 1
            self.cursor = (self.cursor + step) % (last + 1) if abs(step) == 1 else min(max(self.cursor + step, 0), last)

    def tick(self) -> None:
        if self.current in self.ticked:
            self.ticked.remove(self.current)
        elif self.current:
            self.ticked.append(self.current)

    def _matching(self, pool: Iterable[Choice[T]]) -> list[Choice[T]]:
        words = self._query.casefold().split()
        return [choice for choice in pool if all(word in choice.haystack for word in words)]

    def _arrange(self) -> None:
        query = self._query.strip().casefold()

        def distance(choice: Choice[T]) -> tuple[bool, bool]:
            label = choice.label.casefold()
            return label.lstrip("/") != query.lstrip("/"), query not in label

        self.shown = sorted(self._matches, key=distance) if query else list(self._matches)
        if self._typed and query and not any(choice.label.casefold() == query for choice in self.shown):
            self.shown.append(self._typed(self._query.strip()))
