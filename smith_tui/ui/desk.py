"""Where the screen meets the agent: the user's lines go in, and events come out."""

import asyncio
import contextlib
from collections.abc import Coroutine, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, get_args

from textual.timer import Timer

from smith_tui.assistant.assistant import Assistant
from smith_tui.assistant.user_shell import run_user_command
from smith_tui.model import events
from smith_tui.model.decisions import Decision, Mode, Proposal
from smith_tui.model.slash import split_command
from smith_tui.ui.bars.status import git_branch
from smith_tui.ui.commands import table
from smith_tui.ui.dialogs.frame import Dialog
from smith_tui.ui.frontend import Frontend
from smith_tui.ui.search_line import SearchLine
from smith_tui.ui.terminal import attention, clipboard

if TYPE_CHECKING:
    from smith_tui.ui.app import SmithApp

T = TypeVar("T")
_MODE_PAUSE = 0.8


class Desk:
    def __init__(self, app: "SmithApp", assistant: Assistant) -> None:
        self.app, self.assistant = app, assistant
        self.agent, self.conversation, self.paths = assistant.agent, assistant.conversation, assistant.paths
        self.search_line = SearchLine(app.chat, app.composer, app.hint_line)
        self._beside: set[asyncio.Task[None]] = set()
        self._one_dialog = asyncio.Lock()
        self._mode_timer: Timer | None = None
        assistant.gate.reviewer = self
        assistant.plugins.frontend = Frontend(self)
        assistant.processes.on_change = self._show_processes
        self.agent.on_rest = self._rest
        self.conversation.listeners.append(self._hear)
        app.status_line.status.mode = assistant.settings.mode

    @property
    def busy(self) -> bool:
        return self.agent.busy or bool(self._beside)

    # From the user

    async def receive(self, text: str, images: Sequence[Path] = (), piped: str = "") -> None:
        self.app.chat.follow()
        name, arguments = split_command(text) if text.startswith("/") else ("", "")
        if text.startswith("!"):
            if command := text.removeprefix("!").removeprefix("!").strip():
                paths, private, rules = self.paths, text.startswith("!!"), self.assistant.gate.permissions.rules
                work = run_user_command(
                    self.conversation,
                    command,
                    paths.folder,
                    paths.output,
                    private,
                    rules,
                    self.assistant.gate.timeline,
                )
                self.beside(work) if self.agent.busy else self.occupy(work)
        elif name:
            await table.run(self, name, arguments, text, images)
        else:
            await self.assistant.say(text, images, piped)

    def perform(self, action: str) -> None:
        match action:
            case "stop":
                self.stop()
            case "next_mode":
                modes, mode = get_args(Mode), self.app.status_line.status.mode
                self.set_mode(modes[(modes.index(mode) + 1) % len(modes)], in_passing=True)
            case "search_chat":
                self.app.spawn(self.search_line.open())
            case "palette":
                self.app.spawn(table.run(self, "palette", ""))

    def press_plugin_key(self, key: str) -> bool:
        plugins = self.assistant.plugins
        if plugin := next((plugin for plugin in reversed(plugins.active) if key in plugin.keys), None):
            self.beside(plugins.command(plugin, plugin.keys[key]))
        return plugin is not None

    async def run_plugin_command(self, line: str) -> None:
        self.beside(self.assistant.say(line))
        await asyncio.sleep(0)  # a command that is done at once is done before the next line

    def leave(self) -> None:
        """The screen is gone."""
        self.conversation.listeners.remove(self._hear)
        self.assistant.plugins.frontend = None
        self.assistant.processes.on_change = self.agent.on_rest = lambda: None
        for task in self._beside:
            task.cancel()

    def commands(self) -> list[tuple[str, str]]:
        return table.listing(self.assistant)

    def stop(self) -> None:
        """Messages that were still waiting go back to the composer."""
        if waiting := self.take_back():
            self.app.composer.take(waiting if self.app.composer.is_blank() else f"\n{waiting}")
        self.agent.stop()
        for task in self._beside:
            task.cancel()
        self.app.chat.clear_selection()

    def take_back(self) -> str:
        return "\n".join(said.message.text for said in self.agent.take_back())

    def set_mode(self, mode: Mode, in_passing: bool = False) -> None:
        """While a turn runs, a mode that the key only passes through on its way must let nothing land."""
        if self._mode_timer:
            self._mode_timer.stop()
        permissions = self.assistant.gate.permissions
        if in_passing and self.agent.busy and mode in ("edits", "auto"):
            self._mode_timer = self.app.set_timer(_MODE_PAUSE, lambda: self.set_mode(mode))
        else:
            permissions.mode = mode
        self.app.status_line.status.mode = mode
        self.app.status_line.repaint()

    # For commands

    def occupy(self, work: Coroutine[Any, Any, object], doing: str = "") -> None:
        """Work that has the conversation to itself."""
        self.agent.occupy(self.app.reporting(work)).add_done_callback(lambda _: _close(work))
        self.app.activity.begin(doing)
        self.show_state()

    def beside(self, work: Coroutine[Any, Any, object]) -> None:
        """Work that may go on during a turn. Esc stops it too."""
        task = asyncio.create_task(self.app.reporting(work))
        self._beside.add(task)
        task.add_done_callback(self._beside.discard)
        task.add_done_callback(lambda _: _close(work))
        task.add_done_callback(lambda _: self._rest())

    async def ask(self, dialog: Dialog[T]) -> T | None:
        """Cancelling closes the dialog."""
        async with self._one_dialog:
            answer: asyncio.Future[T | None] = asyncio.get_running_loop().create_future()
            await self.app.push_screen(dialog, lambda result: None if answer.done() else answer.set_result(result))
            try:
                return await answer
            finally:
                if answer.cancelled():
                    dialog.leave()
                self.app.call_later(self.app.draft_changed)

    def copy(self, text: str) -> None:
        async def copy() -> None:
            self.app.notify(await clipboard.copy(self.app, text))

        self.app.spawn(copy())

    # To the user

    async def review(self, proposal: Proposal) -> Decision:
        return await (await self.app.review_pane()).review(proposal)

    def show_status(self) -> None:
        status, model = self.app.status_line.status, self.agent.model
        status.model = model.id or model.origin.provider or "no model"
        status.thinking, status.window = model.thinking or "", model.window
        status.usages = self.conversation.usages
        status.tokens = self.agent.tokens_used if status.usages else 0
        status.branch = git_branch(self.paths.folder)
        self.app.status_line.repaint()

    def show_state(self, reviewing: bool = False) -> None:
        state = "◆ waiting for you · " if reviewing else "● working · " if self.app.activity.activity.doing else ""
        attention.set_title(self.app, f"{state}Smith · {self.paths.folder.name}")
        self.app.hint_line.repaint()
        if reviewing:
            self.alert("A review waits for you.")

    def alert(self, sentence: str) -> None:
        if self.assistant.settings.notify:
            attention.alert(self.app, sentence)

    def _show_processes(self) -> None:
        lines = [f"{process.id}  {process.command.text}" for process in self.assistant.processes.running]
        self.app.tray.show_panel("", "In the background · /ps stops one", lines)

    def _rest(self) -> None:
        if self.app.is_running and not self.agent.busy:
            self.app.activity.begin("")
            self.show_state(bool(self.app.reviews and self.app.reviews.display))

    def _hear(self, event: events.Event) -> None:
        app = self.app
        if isinstance(event, events.Switched | events.Rewound):
            if app.desk:  # the first conversation is on the screen already
                app.chat.load([entry.event for entry in self.conversation.branch])
        else:
            app.chat.show(event)
        app.activity.follow(event)
        match event:
            case events.Queued(messages):
                app.tray.show_queued(messages)
                app.call_later(app.hint_line.repaint)
            case events.UserSaid(steers=False):
                self.show_state()
            case events.TurnEnded(outcome):
                app.call_later(self.show_status)
                if outcome != "stopped":
                    self.alert("The turn ended." if outcome == "done" else "The turn failed.")
            case events.Replied() | events.Compacted() | events.Spent() | events.Switched() | events.Rewound():
                app.call_later(self.show_status)


def _close(work: Coroutine[Any, Any, object]) -> None:
    with contextlib.suppress(RuntimeError):
        work.close()  # it never began if the stop came first
