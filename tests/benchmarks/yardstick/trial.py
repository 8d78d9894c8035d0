"""One program in a terminal, and the ways to time it."""

import argparse
import contextlib
import random
import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import peers

from rig.scripted_model import Reply, Request, ScriptedModel
from rig.terminal import Terminal

MB = 1_000_000
PROBES = ("zq", "zx", "zj", "zv")  # typed text that no interface shows by itself
Figures = dict[str, Any]


def ms(seconds: float) -> float:
    return seconds * 1000


def until(condition: Callable[[], object], timeout: float, step: float = 0.005) -> bool:
    deadline = time.monotonic() + timeout
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(step)
    return True


class Trial:
    """One scenario on one program. Figures noted before a failure are kept."""

    def __init__(self, name: str, home: Path, options: argparse.Namespace) -> None:
        self.options = options
        self.figures: Figures = {}
        self.replies: Iterator[Reply] = iter(())
        self.requests: list[Request] = []  # the conversation's own; side requests are left out
        self.model = ScriptedModel(self._answer)
        self.place = peers.Place(
            options.peers, home, self.model.url, (options.baseline if name == "baseline" else options.smith) or ""
        )
        self.recipe, self.env = peers.prepare(name, self.place)

    def _answer(self, request: Request) -> Reply:
        if not request.body.get("tools"):  # such as a request for a title
            return Reply("A title")
        self.requests.append(request)
        return next(self.replies, Reply("done"))

    @contextlib.contextmanager
    def launch(self, resume: bool = False) -> Iterator[Terminal]:
        argv = [*self.recipe.argv, *(self.recipe.resume if resume else ())]
        with Terminal(argv, self.place.project, self.env) as terminal:
            yield terminal

    @contextlib.contextmanager
    def ready(self) -> Iterator[Terminal]:
        """A program that has finished one short turn, so that no lazy start-up work is left."""
        with self.launch() as terminal:
            self.replies = iter([Reply("Hello. READY0")])
            self.first_echo(terminal)
            self.enter(terminal, every=0.5)  # Codex can take quicker presses for a paste
            terminal.wait_for("READY0", self.options.patience)
            time.sleep(1)
            yield terminal

    def first_echo(self, terminal: Terminal) -> float:
        """Type from the moment the terminal is raw, again and again since early keys may be dropped."""
        probes = list(PROBES)
        while probes and terminal.alive and time.monotonic() < terminal.started_at + self.options.patience:
            if until(lambda: terminal.raw, 0.1, step=0.001):
                terminal.send(probes[0])
                with contextlib.suppress(TimeoutError):
                    shown = terminal.wait_for(probes[0], 0.05)
                    if terminal.raw:
                        return shown
                    del probes[0]  # raw mode was only brief, and that echo was the kernel's
        raise TimeoutError(f"typing never echoed on:\n{terminal.text()}")

    def enter(self, terminal: Terminal, every: float) -> Request:
        """Press Enter, and again `every` so often, until a request arrives."""
        count = len(self.requests)
        deadline = time.monotonic() + self.options.patience
        while time.monotonic() < deadline:
            terminal.send("\r")
            if until(lambda: len(self.requests) > count, every):
                return self.requests[count]
        raise TimeoutError(f"no request followed Enter on:\n{terminal.text()}")

    def ask(self, terminal: Terminal, prompt: str, *replies: Reply) -> tuple[float, Request]:
        """Submit a prompt; return when Enter was pressed and the request that followed."""
        self.replies = iter(replies)
        terminal.paste(prompt)
        terminal.wait_for(prompt, self.options.patience)
        return time.monotonic(), self.enter(terminal, every=5)

    def type_keys(self, terminal: Terminal, count: int, gap: float) -> dict[str, float]:
        """Type without looking at the screen; map each state of the prompt to when its key was sent."""
        chance = random.Random(0)
        line = "kj" + "".join(chance.choices("bcdfghjkmnpvwx", k=count))
        terminal.watch(*(line[:end] for end in range(3, len(line) + 1)))
        terminal.send(line[:2])
        sent = {}
        for end in range(3, len(line) + 1):
            time.sleep(gap * chance.uniform(0.5, 1.5))  # uneven, so as not to beat with a frame timer
            sent[line[:end]] = terminal.send(line[end - 1])
        return sent

    def note_echo(self, terminal: Terminal, sent: dict[str, float]) -> None:
        delays = [ms(terminal.wait_for(text, self.options.patience) - at) for text, at in sent.items()]
        self.figures["key_p50_ms"] = statistics.median(delays)
        self.figures["key_p95_ms"] = statistics.quantiles(delays, n=20, method="inclusive")[-1]

    def note_memory(self, terminal: Terminal) -> None:
        memory = terminal.memory()
        self.figures |= {"pss_mb": memory.pss / MB, "rss_mb": memory.rss / MB}
