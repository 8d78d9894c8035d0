"""A question with a typed answer."""

from textual.app import ComposeResult
from textual.containers import Vertical

from smith_tui.ui.dialogs.frame import Dialog, DialogHints, Field, Heading


class Question(Dialog[str]):
    def __init__(self, question: str, default: str = "", placeholder: str = "", *, secret: bool = False) -> None:
        super().__init__()
        self._question = question
        self._field = Field(default, placeholder, self._press, secret=secret)

    def compose(self) -> ComposeResult:
        with Vertical():
            yield Heading(self._question)
            yield self._field
            yield DialogHints(lambda: [("enter", "confirm"), ("esc", "cancel")])

    def on_mount(self) -> None:
        self.set_focus(self._field)

    def _press(self, key: str) -> bool:
        if key == "enter":
            self.leave(self._field.text)
        return key == "enter"
