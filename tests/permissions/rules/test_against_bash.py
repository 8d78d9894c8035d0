"""Verdicts on generated commands, compared with what bash really runs."""

import os
import random
import shlex
import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from smith_tui.model.actions import Command
from smith_tui.permissions.rules.ruleset import Rules

# No piece names a path outside the test's folder, but for /dev/null, which a space always ends.
PIECES = [
    *("ok", "ok ", "ok a", "fine sub", "fine sub ", "fine", "zap", " zap", "zap x", "echo ", "f", "a=", "-c", "1", "2"),
    *(" ", " ", " ", "\t", "\n", ";", "; ", " && ", " || ", "|", "|&", "&", "(", ")", "{", "}", "{ ", "; }", "! "),
    *("'", "''", '"', '""', "\\", "\\\\", "\\\n", " \\\n", "\\ ", "#", " #", "$", "$_", "$(", "${", "`", "$'", '$"'),
    *(">", "<", ">>", ">&", "<<", "<<<", "<(", " 2>&1", " >/dev/null ", " >&-", "=", "==", "=~", "[", "]", "*", ","),
    *("\r", "\x0c", "\u00a0", "é", "-", "!", "@", "+", "?"),
]
DISGUISES = [
    *("{}", "ok; {}", "ok && {}", "ok\n{}", "ok | {}", "({}\n)", "{{ {}\n}}", "ok $( {}\n)", 'ok "$( {}\n)"'),
    *("a=$( {}\n)", "ok ${{a:-$( {}\n)}}", "if ok; then {}\nfi", "for a in 1; do {}\ndone", "case a in a) {}\n;; esac"),
    *("sh -c {quoted}", "bash -ec {quoted}", "eval {quoted}", "env A=1 sh -c {quoted}", "echo {quoted} | sh"),
    *("bash <<< {quoted}", "bash <<'E{n}'\n{}\nE{n}", "ok <<E{n}\n$( {}\n)\nE{n}", "f{n}() {{ {}\n}}; f{n}"),
    *("echo a | xargs sh -c {quoted}", "find . -maxdepth 0 -exec sh -c {quoted} \\;", "trap {quoted} EXIT"),
]
SPELLINGS = ["zap x", "\\zap x", "'z'ap", "z\\\nap x", "../bin/zap x", "command zap", "env -u A zap", "{zap,x}"]


@pytest.fixture
def run(tmp_path, project):
    """Runs a command where every program only logs its arguments, and returns that log."""
    programs, log = tmp_path / "bin", tmp_path / "log"
    programs.mkdir()
    for name in ("ok", "fine", "zap"):
        (programs / name).write_text(f'#!/bin/sh\nprintf "%s\\0" "{name} $1" >> {shlex.quote(str(log))}\n')
        (programs / name).chmod(0o755)
    for name in ("bash", "sh", "env", "xargs", "find", "echo"):
        (programs / name).symlink_to(shutil.which(name))
    (tmp_path / "start").write_text('command_not_found_handle() { zap "$1"; }\n')
    environment = {"PATH": str(programs), "HOME": os.environ["HOME"], "BASH_ENV": str(tmp_path / "start")}

    def run(text):
        log.write_text("")
        argv = [programs / "bash", "-c", "--", text]
        subprocess.run(argv, cwd=project, env=environment, stdin=subprocess.DEVNULL, capture_output=True)
        return log.read_bytes().decode(errors="replace").split("\0")[:-1]

    return run


def test_whatever_is_allowed_runs_only_allowed_commands_and_writes_nothing(project, run):
    rules = Rules(project, ["bash(ok *)", "bash(fine sub *)", "bash(echo *)"], [])
    chance = random.Random(1)
    texts = {"ok " + "".join(chance.choices(PIECES, k=chance.randint(1, 7))) for _ in range(12_000)}
    allowed = sorted(text for text in texts if rules.judge(Command(text, project)).kind == "allow")
    tempting = [text for text in allowed if any(mark in text for mark in ("zap", ">", "\n", ";", "|", "&", "$"))]
    assert len(tempting) > 300
    for text in tempting:
        assert all(line.startswith("ok ") or line == "fine sub" for line in run(text)), text
        assert not list(project.iterdir()), text


def test_whatever_runs_a_denied_command_is_denied(project, run):
    rules = Rules(project, [], ["bash(zap *)"])
    chance = random.Random(2)
    reached = 0
    for _ in range(200):
        text = chance.choice(SPELLINGS)
        for n in range(chance.randint(1, 3)):
            text = chance.choice(DISGUISES).format(text, quoted=shlex.quote(text), n=n)
        if any(line in ("zap x", "zap ") for line in run(text)):
            reached += 1
            assert rules.judge(Command(text, project)).kind == "deny", text
    assert reached > 150


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*PIECES, "env ", "sh ", "cd ", "find "]) | st.text(st.characters(), max_size=3)))
def test_any_text_gets_a_verdict(project, pieces):
    rules = Rules(project, ["bash(ok *)"], ["bash(zap *)", "read(.env)", "edit(*.lock)"])
    assert rules.judge(Command("".join(pieces), project)).kind in ("allow", "deny", "none")


@pytest.mark.parametrize("piece", ["$(", "(", "`", '"$(', "${a:-", "{a,", "\\", "a|", "<<a ", "eval ", "\ud800", "[ "])
def test_long_runs_of_one_piece_get_a_verdict(project, piece):
    rules = Rules(project, ["bash(ok *)"], ["bash(zap *)", "read(.env)"])
    assert rules.judge(Command(piece * 3000, project)).kind != "allow"
