import base64
import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from rig.terminal import Terminal

HOST = [sys.executable, str(Path(__file__).with_name("host.py"))]


@pytest.fixture
def start(project, home):
    def start(argv=HOST, light=False, **variables):
        environment = {"PATH": os.defpath, "HOME": str(home), "TERM": "xterm-256color", "LANG": "C.UTF-8"}
        return Terminal(argv, project, environment | variables, light=light)

    return start


@pytest.fixture
def logged(project):
    log = project / "log"
    log.touch()

    def logged(terminal, line):
        terminal.wait_until(lambda: line in log.read_text().splitlines())
        return log.read_text().splitlines()

    return logged


def test_keys_from_before_the_first_paint_arrive_in_order_and_replies_do_not(start, logged):
    with start(light=True) as terminal:
        terminal.send("one\r")
        logged(terminal, "sent 'one'")
        terminal.send("two")
        terminal.wait_for("› two")
        terminal.send("\x1b[0;;20320:22909:20320:22909:20320:22909u/$\r\x1b")
        assert {"light True", "sent 'one'", "sent 'two你好你好你好/$'"} < set(logged(terminal, "escape"))
        terminal.send("你好")
        terminal.wait_until(lambda: terminal.cursor == (6, 0))


def test_paste_without_brackets_is_sent_only_by_a_later_enter(start, logged):
    with start() as terminal:
        terminal.wait_for("ready")
        terminal.send("one\r!two\rthree\r")
        terminal.wait_for("three")
        terminal.send("\r")
        terminal.wait_until(lambda: "three" not in terminal.text())
        terminal.send("end\r")
        sent = [line for line in logged(terminal, "sent 'end'") if line.startswith("sent")]
    assert [line.replace("\\n'", "'") for line in sent] == ["sent 'one\\n!two\\nthree'", "sent 'end'"]


def test_long_paste_into_an_unfocused_window_is_one_chip(start, logged):
    lines = [f"line {n}" for n in range(5000)]
    with start([*HOST, "--plain"]) as terminal:
        terminal.wait_for("ready")
        terminal.send("\x1b[O")
        terminal.paste("\r".join(lines))
        terminal.wait_for("[Paste #1 · 5,000 lines]")
        terminal.send("\r")
        assert len(logged(terminal, "sent " + repr("\n".join(lines)))) == 2
        assert "keyboard" not in terminal.left_changed()


@pytest.mark.parametrize(("ending", "status"), [("\x04", 0), ("\x18", 1), (signal.SIGTERM, 143), (signal.SIGHUP, 129)])
def test_terminal_is_restored_while_the_mouse_moves(start, logged, ending, status):
    with start(["sh", "-c", '"$@"; echo "status $?"; read line; echo "got <$line>"', "sh", *HOST]) as terminal:
        terminal.wait_for("ready")
        assert {"1003", "1049", "2004", "keyboard", "title", "termios"} < terminal.left_changed()
        with terminal.moving_mouse():
            if isinstance(ending, str):
                terminal.send(ending)
            else:
                os.kill(terminal.processes()[1].pid, ending)
            terminal.wait_for(f"status {status}")
        assert terminal.left_changed() == set()
        terminal.send("\r")
        terminal.wait_for("got <>")


def test_app_ends_when_its_window_is_closed(project):
    master, slave = os.openpty()
    with subprocess.Popen(HOST, cwd=project, stdin=slave, stdout=slave, stderr=slave) as process:
        os.close(slave)
        seen = b""
        while b"eady" not in seen:
            seen += os.read(master, 4096)
        os.close(master)
        assert process.wait(10) == 129


def test_ctrl_z_stops_the_whole_job_and_fg_brings_it_back(start):
    with start(["sh", "-i"], PS1="prompt> ") as terminal:
        terminal.send(shlex.join(["sh", "-c", '"$@"; true', "sh", *HOST]) + "\r")
        terminal.wait_for("ready")
        terminal.send("draft\x1a")
        terminal.wait_for("Stopped")
        assert terminal.left_changed() == set()
        terminal.send("fg\r")
        terminal.wait_until(lambda: "Stopped" not in terminal.text() and "› draft" in terminal.text())
        terminal.send(" again")
        terminal.wait_for("› draft again")


def test_editor_has_the_terminal_while_the_app_runs_on(start, project):
    script = 'echo "editing $(cat "$0")"; read line; printf "\\357\\273\\277$line\\r\\nsecond\\r\\n" > "$0"'
    with start(EDITOR=shlex.join(["sh", "-c", script])) as terminal:
        terminal.wait_for("ready")
        terminal.send("draft\x07")
        terminal.wait_for("editing draft")
        assert terminal.left_changed() == set()
        (project / "running").unlink(missing_ok=True)
        terminal.wait_until((project / "running").exists)
        terminal.send("first\r")
        terminal.wait_until(lambda: terminal.text().startswith("› first\n  second\n\n"))
        assert terminal.output.count("\x1b]0;a␇␛]title\x07".encode()) == 2


@pytest.mark.parametrize(
    ("editor", "cause"), [("no-such-editor", "no-such-editor"), ("sh -c 'kill -INT 0; sleep 9'", "ended with")]
)
def test_app_comes_back_from_an_editor_that_fails(start, editor, cause):
    with start(VISUAL=editor) as terminal:
        terminal.wait_for("ready")
        terminal.send("draft\x07")
        terminal.wait_for(cause)
        terminal.send(" kept")
        terminal.wait_for("› draft kept")


def test_alert_and_copy_go_through_the_terminal(start, logged):
    with start(TERM="xterm-kitty") as terminal:
        terminal.wait_for("ready")
        for count, focus in enumerate(["", "\x1b[I", "\x1b[O"], 1):
            terminal.send(focus + "\x0e")
            terminal.wait_until(lambda count=count: logged(terminal, "ctrl+n").count("ctrl+n") == count)
        terminal.send("\x0f")
        assert "does not confirm" in logged(terminal, "ctrl+o")[-2]
        terminal.wait_until(lambda: b"\x1b]52;c;" + base64.b64encode("héllo".encode()) in terminal.output)
        assert terminal.output.count("\x1b]99;;Smith: done␛\x1b\\\x07".encode()) == 2
