"""`smith draft -- COMMAND`: run any program with the project replaced by a draft, then review what it did."""

import asyncio
import contextlib
import os
import shlex
import signal
import subprocess
import threading
import time
from collections.abc import Iterator, Sequence

from smith_tui.cli import drafts
from smith_tui.cli.drafts import say
from smith_tui.cli.piped import take_keys_from_terminal
from smith_tui.gate import feedback
from smith_tui.gate.draft_plan import DraftPlan
from smith_tui.model.decisions import Decision, Frontend
from smith_tui.model.errors import SmithError
from smith_tui.model.messages import whole_characters
from smith_tui.model.summaries import pending_draft, some
from smith_tui.plugins.drafts.draft import Draft
from smith_tui.settings.load import Loaded
from smith_tui.settings.paths import Paths
from smith_tui.ui.drawing.safe import visible
from smith_tui.workspace.draft import OpenDraft, files_of

_FROM_TERMINAL = signal.SIGINT, signal.SIGQUIT, signal.SIGTSTP
"""The program gets these by itself, since it shares Smith's process group."""
_PASSED_ON = signal.SIGTERM, signal.SIGHUP


def run(paths: Paths, loaded: Loaded, argv: Sequence[str]) -> int:
    draft = drafts.drafts_of(paths, loaded).create(whole_characters(shlex.join(argv)[:200]), "")
    try:
        asyncio.run(draft.open())
        if draft.mechanism == "copy":
            caveat = f"The program runs in a copy. What it writes to {paths.folder} by that path is not held back."
            say(f"{draft.notice} {caveat}".strip())
        status, was_ended = _run_program(draft, argv)
    finally:
        asyncio.run(draft.close())
        if not (found := draft.changes()) and not found.ignored:
            draft.remove()
    if not found and not found.ignored:
        say("The program changed no file." + " Its changes to .git were not kept." * found.touched_git)
    elif was_ended or not _has_terminal():
        _say_pending(draft)
    else:
        _review(paths, loaded, draft)
    return status


def _run_program(draft: Draft, argv: Sequence[str]) -> tuple[int, bool]:
    """Its exit status, and whether Smith was told to end meanwhile."""
    mounts = OpenDraft(draft, draft.project).mounts
    environment = {**os.environ, "PWD": str(draft.inside)}
    ended: list[int] = []
    program: subprocess.Popen[bytes] | None = None

    def hear(number: int, frame: object) -> None:
        if number in _PASSED_ON:
            ended.append(number)
            if program:
                os.kill(program.pid, number)

    before = {number: signal.signal(number, hear) for number in (*_FROM_TERMINAL, *_PASSED_ON)}
    try:
        words = [*draft.enter(), *map(mounts.for_commands, argv)]
        program = subprocess.Popen(words, cwd=draft.folder, env=environment, close_fds=False)
        with _kept_fresh(draft):
            while os.WIFSTOPPED(status := os.waitpid(program.pid, os.WUNTRACED)[1]):
                # The shell watches Smith and not the program, so Smith stops too. `fg` wakes both.
                signal.signal(signal.SIGTSTP, signal.SIG_DFL)
                signal.raise_signal(signal.SIGTSTP)
                signal.signal(signal.SIGTSTP, hear)
                os.kill(program.pid, signal.SIGCONT)
            code = program.returncode = os.waitstatus_to_exitcode(status)
            program = None
    except OSError as error:
        say(f"smith: {argv[0]} cannot be run: {error.strerror}.")
        code = 127 if isinstance(error, FileNotFoundError) else 126
    finally:
        del before[signal.SIGINT]  # a program is often ended by Ctrl+C twice, and the second must not end Smith
        for number, handler in before.items():
            signal.signal(number, handler)
    return code if code >= 0 else 128 - code, bool(ended)


@contextlib.contextmanager
def _kept_fresh(draft: Draft) -> Iterator[None]:
    """Meanwhile the user's saves show in the draft, at a cost of at most a twentieth of the time."""
    done = threading.Event()

    def refresh() -> None:
        took = 0.0
        while not done.wait(max(1, 20 * took)):
            began = time.monotonic()
            with contextlib.suppress(SmithError):  # the program has the screen, and the review will say it
                asyncio.run(draft.refresh())
            took = time.monotonic() - began

    thread = threading.Thread(target=refresh)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def _has_terminal() -> bool:
    """A job in the background would be stopped as soon as it drew."""
    with contextlib.suppress(OSError):
        return os.environ.get("TERM", "dumb") != "dumb" and os.tcgetpgrp(2) == os.getpgrp()
    return False


def _review(paths: Paths, loaded: Loaded, draft: Draft) -> None:
    import smith_tui.ui.textual_private  # noqa: F401  # before anything else imports Textual
    from smith_tui.ui.review.widgets.standalone import ReviewApp

    outcomes: list[tuple[DraftPlan, Decision]] = []

    async def decide(frontend: Frontend) -> None:
        outcomes.append(await drafts.decide(paths, loaded, draft, frontend))

    take_keys_from_terminal()
    app = ReviewApp(paths, loaded.settings, decide)
    asyncio.run(app.run_async())
    plan, decision = outcomes[0] if outcomes else (None, Decision(None))
    if plan and decision.approved:
        drafts.report(plan, draft)
    elif decision.draft == "discard":
        drafts.discard(draft)
    else:
        _say_pending(draft)
    for text in filter(None, [*feedback.comment_lines(decision.comments, paths.folder), *app.unsent]):
        print(visible(text))
    if app.failure:
        raise app.failure


def _say_pending(draft: Draft) -> None:
    found = draft.changes()
    if files := files_of(found, draft.project):
        say(pending_draft(draft.id, draft.mechanism, files))
    else:
        say(f"The program wrote only ignored files, which do not land: {some(found.ignored)}.")
