"""The list itself. It lives in the conversation, so it follows a resume, a fork and a rewind."""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import BaseModel

from smith_tui.api import Answer, Event, Smith, SmithError, ToolError

Status = Literal["pending", "in_progress", "completed"]
MAX_ITEMS = 200
_MARKS = {"pending": "○", "in_progress": "▸", "completed": "✓"}
_PANEL_LINES = 7


class Item(BaseModel):
    id: str
    subject: str
    status: Status = "pending"
    description: str = ""
    active_form: str = ""
    owner: str = ""
    blocked_by: list[str] = []
    metadata: dict[str, Any] = {}

    @property
    def line(self) -> str:
        return f"#{self.id} [{self.status}] {self.subject}"


class Checklist:
    def __init__(self, smith: Smith) -> None:
        self._smith = smith

    @property
    def items(self) -> list[Item]:
        saved = self._smith.recall()
        return [Item.model_validate(item) for item in saved[-1]["items"]] if saved else []

    @property
    def next_id(self) -> str:
        """Never that of a deleted item, which the model may still have in mind."""
        return str(max((int(item["id"]) for saved in self._smith.recall() for item in saved["items"]), default=0) + 1)

    def save(self, items: Sequence[Item], report: str) -> Answer:
        if len(items) > MAX_ITEMS:
            raise ToolError(f"The list holds at most {MAX_ITEMS} items, so it was not changed.")
        self._smith.remember({"version": 1, "items": [item.model_dump(exclude_defaults=True) for item in items]})
        self.show()
        return Answer(report, _progress(items))

    def show(self) -> None:
        """The panel leaves once all is done. Of a long list, it starts just above the first open item."""
        items = self.items
        first_open = next((index for index, item in enumerate(items) if item.status != "completed"), None)
        if first_open is None:
            return self._smith.set_panel("", ())
        start = max(min(first_open - 1, len(items) - _PANEL_LINES), 0)
        return self._smith.set_panel(f"To do · {_progress(items)}", [*map(_shown, items[start:])])

    def hear(self, event: Event) -> None:
        if event.type in ("switched", "rewound"):
            self.show()
        elif event.type == "compacted" and any(item.status != "completed" for item in self.items):
            self._smith.tell("\n".join(["Your checklist stands as follows.", *(item.line for item in self.items)]))

    def command(self, words: str) -> None:
        if words.strip() == "clear":
            self.save([], "")
            self._smith.tell("The user cleared your checklist.", "The checklist is cleared.")
        elif words.strip():
            raise SmithError("Write /todo, or /todo clear.")
        else:
            self._smith.notify("\n".join(map(_shown, self.items)) or "The checklist is empty.")


def _shown(item: Item) -> str:
    doing = item.active_form if item.status == "in_progress" else ""
    return f"{_MARKS[item.status]} {doing or item.subject}"


def _progress(items: Sequence[Item]) -> str:
    return f"{sum(item.status == 'completed' for item in items)} of {len(items)} done"
