"""A tool call: one line, and under it whatever it printed or changed."""

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass

from rich.cells import cell_len

from smith_tui.model.changes import FileRecord
from smith_tui.model.events import CallEnded, CallState, Landed
from smith_tui.ui.chat.blocks import Block, Line, Page, Plain, count, in_pieces
from smith_tui.ui.chat.entries import changes, output
from smith_tui.ui.chat.entries.entry import Entry
from smith_tui.ui.drawing.safe import one_line
from smith_tui.ui.drawing.wrap import plain, shorten

_STATES = {
    "writing": ("◌", "faint", ""),
    "queued": ("○", "faint", "queued"),
    "preparing": ("◔", "accent", "preparing undo's copy"),
    "running": ("●", "accent", "running"),
    "reviewing": ("◆", "warning", "waiting for you"),
    "done": ("✓", "success", ""),
    "failed": ("✗", "error", "failed"),
    "rejected": ("⊘", "warning", "rejected"),
    "stopped": ("■", "muted", "stopped"),
}
"""Each state's glyph, its role, and the words that stand in for a summary."""
_SHELLS = {"bash", "shell", "shell_command", "exec_command", "run_terminal_cmd"}
_SUBJECT = re.compile(r'"(?:\w*path|command|pattern)"\s*:\s*"((?:[^"\\]|\\.)*)|\*\*\* \w+ File: (.*)')
_ESCAPE = re.compile(r'\\(["\\/n])')
_REASON = re.compile(r"^Their reason: (.*)", re.MULTILINE)
_SUBJECT_WITHIN = 1000
_LIVE_CHARACTERS = 16_000
_OUTPUT_LINES, _OWN_OUTPUT_LINES = 5, 30
_LONG_SECONDS = 3
_NAME_WIDTH, _SUBJECT_WIDTH = 5, 24


class Call(Entry):
    foldable = True

    def __init__(self, name: str, arguments: str = "", *, by_model: bool = True) -> None:
        self.by_model = by_model
        self.state = "queued"
        self._name = name
        self._arguments = arguments[:_SUBJECT_WITHIN]
        self._subject = ""
        self._size = 0
        self._live = ""
        self._dropped_lines = 0
        self._started: float | None = None
        self._seconds = 0
        self._ended: CallEnded | None = None
        self._landed: tuple[Landed, ...] = ()
        self._final: tuple[bool, Sequence[Block]] | None = None

    def write(self, name: str, arguments: str) -> None:
        """More of its arguments arrived."""
        self.state, self._name = "writing", name or self._name
        self._arguments += arguments[: _SUBJECT_WITHIN - len(self._arguments)]
        self._size += len(arguments)

    def advance(self, event: CallState) -> None:
        self.state, self._name, self._subject = event.state, event.name, event.subject
        self._started = (self._started or time.monotonic()) if event.state == "running" else None

    def print(self, text: str) -> None:
        live = self._live + text
        if len(live) > 2 * _LIVE_CHARACTERS:
            start = live.find("\n", -_LIVE_CHARACTERS, -1) + 1 or len(live) - _LIVE_CHARACTERS
            self._dropped_lines += live.count("\n", 0, start)
            live = live[start:]
        self._live = live

    def land(self, landed: Landed) -> None:
        self._landed += (landed,)

    def end(self, event: CallEnded) -> None:
        self._seconds = self._elapsed()
        self.state, self._name, self._subject = event.status, event.result.name, event.subject
        self._ended = event
        self._arguments, self._live, self._started = "", "", None

    def blocks(self, expanded: bool) -> Sequence[Block]:
        if not self._ended:
            return self._build(expanded)
        if not self._final or self._final[0] != expanded:
            self._final = expanded, self._build(expanded)
        return self._final[1]

    def source(self) -> str:
        texts = [self._name, self._shown_subject(), self._summary(), self._output()]
        return "\n".join([*texts, *map(changes.searchable, self._landed)])

    def rough_height(self) -> int:
        return 12 if self._landed or self.expanded else 2

    def _build(self, expanded: bool) -> list[Block]:
        subject = self._shown_subject()
        files = [file for landed in self._landed for file in landed.files]
        own_file = files[0] if len(files) == 1 and subject and f"/{files[0].path}".endswith(f"/{subject}") else None
        blocks: list[Block] = [_Heading(self.state, self._name, subject[:_SUBJECT_WITHIN], self._summary(), own_file)]
        if expanded:
            if "\n" in subject or len(subject) > _SUBJECT_WIDTH:
                blocks += [Plain(piece, "text", "  ", "  ", fit="code") for piece in in_pieces(subject)]
            blocks += output.whole(self._output())
        else:
            blocks += self._preview()
        for landed in self._landed:
            blocks += changes.diffs(landed, expanded, named=own_file is None)
        return blocks

    def _preview(self) -> list[Block]:
        ended = self._ended
        if ended and ended.status == "rejected":
            return [output.quoted(reason, "words") for reason in _REASON.findall(ended.feedback)]
        if not ended or self._name.lower() in _SHELLS:
            lines = _OUTPUT_LINES if self.by_model else _OWN_OUTPUT_LINES
            return output.ending(self._output(), lines, 0 if ended else self._dropped_lines)
        if ended.status == "failed":
            return [output.quoted(self._output().lstrip().partition("\n")[0][:300], "words", "error")]
        return []

    def _output(self) -> str:
        if not self._ended:
            return output.as_printed(self._live)
        result = self._ended.result
        text = output.as_printed(result.text) if self._name.lower() in _SHELLS else result.text.rstrip()
        return f"{text}\n[{count(len(result.images), 'image')}]".lstrip() if result.images else text

    def _shown_subject(self) -> str:
        """Until the agent names the subject, it is picked out of the arguments, which may be unfinished."""
        if self._subject or not (found := _SUBJECT.search(self._arguments)):
            return self._subject
        return _ESCAPE.sub(lambda escape: escape[1].replace("n", "\n"), found[1] or found[2] or "")

    def _summary(self) -> str:
        if self.state == "writing":
            return f"{self._size / 1000:.1f} kB" if self._size >= 100 else "…"
        words = (self._ended and self._ended.summary) or _STATES[self.state][2]
        seconds = self._elapsed()
        duration = f"{seconds} s" if seconds < 60 else f"{seconds // 60} min {seconds % 60} s"
        return " · ".join(filter(None, [words, duration if seconds >= _LONG_SECONDS else ""]))

    def _elapsed(self) -> int:
        return int(time.monotonic() - self._started) if self._started and self.state == "running" else self._seconds


@dataclass(frozen=True, slots=True)
class _Heading:
    state: str
    name: str
    subject: str
    summary: str
    file: FileRecord | None

    def lines(self, page: Page) -> Sequence[Line]:
        glyph, role, _ = _STATES[self.state]
        name = page.ink(f"{one_line(self.name):{_NAME_WIDTH}} ", "text strong")
        summary = changes.tally(self.file, page) if self.file else []
        summary.append(page.ink(one_line(self.summary), "muted" if self.state in ("done", "running") else role))
        room = page.width - 2 - name.cell_length - 2
        # The summary keeps its place unless it would crowd the subject out.
        room -= min(cell_len(plain(summary)), room * 2 // 3)
        subject = shorten([page.ink(one_line(self.subject))], room)
        gap = page.ink(" " * (2 + max(0, min(_SUBJECT_WIDTH, room) - cell_len(plain(subject)))))
        return [Line([name, *subject, gap, *summary], [page.ink(f"{glyph} ", role)], fit="clip")]
