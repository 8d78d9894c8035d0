"""One tool call on its way to its one result."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from smith_tui.agent.tool import Tool
from smith_tui.agent.unseen_changes import file_time
from smith_tui.conversation.conversation import Conversation
from smith_tui.model.actions import Answer
from smith_tui.model.events import CallEnded, CallOutput, CallState
from smith_tui.model.frozen import frozen
from smith_tui.model.messages import ToolCall, ToolResult, whole_characters

Status = Literal["done", "failed", "rejected", "stopped"]


@frozen
class Source:
    """A nested agent, as reviews and the chat know it."""

    label: str
    call_id: str
    """The main agent's call that it works for."""
    read_only: bool = False
    depth: int = 1
    deny: tuple[str, ...] = ()
    """Its limits, with those of the agents above it."""


@dataclass(eq=False)
class Job:
    call: ToolCall
    conversation: Conversation
    source: Source | None = None
    tool: Tool | None = None
    arguments: Any = None
    subject: str = ""
    answer: Answer = field(default=Answer("The user stopped the turn before this call ran.", is_error=True))
    """What the model would be told if the turn ended now."""
    status: Status = "stopped"
    feedback: str = ""
    seen: dict[str, str] = field(default_factory=dict)
    missed: set[Path] = field(default_factory=set)
    """Files that it was planned on, and that hold a change which the model has not seen."""
    started: float = 0
    """When it last began to run, by the clock of files."""
    ended: bool = False

    @property
    def main_call_id(self) -> str:
        """The call of the main conversation that its changes are shown under."""
        return self.source.call_id if self.source else self.call.id

    def show(self, state: Literal["queued", "running", "reviewing", "preparing"]) -> None:
        if state == "running":
            self.started = file_time()
        self.conversation.emit(CallState(self.call.id, self.call.name, self.subject, state))

    def progress(self, text: str) -> None:
        if not self.ended:
            self.conversation.emit(CallOutput(self.call.id, text))

    def settle(self, answer: Answer, status: Status | None = None) -> None:
        self.answer = answer
        self.status = status or ("failed" if answer.is_error else "done")

    def fail(self, problem: str) -> None:
        self.settle(Answer(problem, is_error=True))

    def reject(self, feedback: str, summary: str = "rejected") -> None:
        self.feedback = feedback
        self.settle(Answer("", summary, is_error=True), "rejected")

    def end(self) -> None:
        if self.ended:
            return
        self.ended = True
        answer = self.answer
        text = whole_characters("\n\n".join(filter(None, [answer.text, self.feedback]))) or "(no output)"
        result = ToolResult(self.call.id, self.call.name, text, answer.images, answer.is_error)
        self.conversation.emit(CallEnded(result, self.status, self.subject, answer.summary, self.feedback, self.seen))
