"""The app as a whole, in a pseudo-terminal."""

import os
import signal
import sys

import pytest

from rig.scripted_model import Reply, ScriptedModel
from rig.smith import COMMAND, PATIENCE, Screen, bash, call, eventually, running, said, script
from rig.terminal import Terminal


def opened(smith, *argv, size=(120, 40)):
    return Terminal(list(argv), smith.project, smith.env, *size)


def without_keys(smith):
    smith.env = {name: value for name, value in smith.env.items() if "KEY" not in name}


def test_set_up_finds_a_local_server_and_remembers_it(smith):
    without_keys(smith)
    with ScriptedModel(script([])) as model:
        with opened(smith, COMMAND, size=(80, 24)) as terminal:
            screen = Screen(terminal, model.requests)
            screen.see("Take the tour")
            screen.press("another\r")
            screen.see("The server's URL")
            screen.submit("not a url")
            screen.see_no("Take the tour")
            screen.see("base URL")
            screen.press("\x15")
            screen.submit(model.url)
            screen.see("Smith now uses scripted")
            screen.submit("hello")
            screen.see("FINIS")
        assert smith.command(COMMAND, "-p", "again").stdout == "FINIS\n"


def test_set_up_keeps_a_key_privately_and_never_shows_it(smith):
    without_keys(smith)
    with ScriptedModel(script([])) as model:
        smith.env["ANTHROPIC_BASE_URL"] = model.url
        with opened(smith, COMMAND) as terminal:
            screen = Screen(terminal, model.requests)
            screen.see("Take the tour")
            screen.press("anthropic\r")
            screen.see("Paste your anthropic key")
            terminal.paste("sk-typed-secret")
            screen.see("••••")
            assert "secret" not in screen.text
            screen.press("\r")
            screen.see("Smith now uses")
            screen.submit("hello")
            screen.see("FINIS")
    assert model.requests[0].headers["x-api-key"] == "sk-typed-secret"
    assert (smith.home / ".config/smith/keys.json").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("ending", ["quit", "SIGTERM", "crash"])
def test_however_it_ends_the_terminal_is_restored_and_the_command_is_gone(smith, ending):
    smith.plugin("crash", "import smith_tui.ui.chat.pane as p\np.ChatPane.toggle_output = lambda _: 1 / 0\nsetup = id")
    with smith.screen(bash("echo $$ > pid; echo sl''eeping; exec sleep 99"), mode="auto") as screen:
        screen.see("sleeping")
        if ending == "SIGTERM":
            os.kill(screen.terminal.processes()[0].pid, signal.SIGTERM)
        else:
            screen.press("\x04" if ending == "quit" else "\x0f")
        assert screen.terminal.wait(PATIENCE) == {"quit": 0, "SIGTERM": 143, "crash": 1}[ending]
        assert not screen.terminal.left_changed()
        screen.see("crash.log" if ending == "crash" else "smith -r 2")
        assert "Traceback" not in screen.text
    assert not running(int(smith.read("pid")))
    assert "stopped" in smith.ok(flags=["-c"]).results[0]


def test_esc_stops_the_turn_and_hands_back_what_was_queued(smith):
    with smith.screen(Reply("streaming " * 5000, delay=0.02)) as screen:
        screen.see("streaming streaming")
        screen.submit("also do this")
        screen.see("queued › also do this")
        screen.terminal.escape()
        screen.see_no("queued ›")
        assert eventually(lambda: screen.requests[0].hung_up_at)
        screen.press(" too\r")
        screen.see("FINIS")
    assert "also do this too" in said(screen.requests[1])


def test_a_retry_counts_down(smith):
    with smith.screen(Reply(status=429, headers={"retry-after": "30"})) as screen:
        screen.see("Trying again in 2")
        screen.terminal.escape()
        screen.see_no("Trying again in")


def test_a_project_counts_only_once_it_is_seen_and_trusted(smith):
    smith.write({".smith/config.toml": '[permissions]\nallow = ["bash(touch *)"]\n'})
    with smith.screen(prompt=None) as screen:
        screen.review("Trust this project?", "bash(touch *)")
        screen.terminal.escape()
        screen.see("are ignored")
    with smith.screen(bash("touch a"), prompt=None) as screen:
        screen.review("Trust this project?")
        screen.answer("y")
        screen.submit("go")
        screen.see("FINIS")
    smith.ok(bash("touch b"), mode="ask")
    smith.write({".smith/config.toml": '[permissions]\nallow = ["bash(*)"]\n'})
    assert "not trusted" in smith.ok(bash("touch c"), mode="ask").stderr
    assert [smith.has(name) for name in "abc"] == [True, True, False]


def test_piped_input_joins_the_first_message_and_keys_still_work(smith):
    with ScriptedModel(script([])) as model:
        line = 'echo from-the-pipe | "$@" explain'
        with opened(smith, "bash", "-c", line, "bash", *smith.argv(model.url)) as terminal:
            screen = Screen(terminal, model.requests)
            screen.see("FINIS")
            assert screen.quit() == 0
    assert "explain\\n\\nfrom-the-pipe" in said(model.requests[0])


def test_shift_tab_changes_the_mode_and_keys_can_be_rebound(smith):
    smith.configure('[keys]\nquit = "f4"\n')
    with smith.screen(call("write", path="f", content="x"), prompt=None) as screen:
        screen.submit("/name ready")
        screen.see("Named: ready")
        screen.press("\x04\x1b[Z")
        screen.see("draft · scripted")
        screen.press("\x1b[Z")
        screen.see("edits · scripted")
        screen.submit("go")
        screen.see("FINIS")
        screen.press("\x1bOS")
        assert screen.terminal.wait(PATIENCE) == 0
    assert smith.has("f")


def test_an_unknown_action_in_the_keys_stops_the_start(smith):
    smith.configure('[keys]\nqiut = "f4"\n')
    with ScriptedModel([]) as model, opened(smith, *smith.argv(model.url)) as terminal:
        assert terminal.wait(PATIENCE) == 2
        terminal.wait_for('Did you mean "quit"?')


def test_the_first_paint_needs_neither_pydantic_nor_httpx(smith):
    code = "import sys, smith_tui.cli.main, smith_tui.cli.interactive, smith_tui.ui.app; print(*sys.modules)"
    loaded = set(smith.command(sys.executable, "-c", code).stdout.split())
    assert "textual" in loaded
    assert not loaded & {"pydantic", "httpx", "rapidfuzz", "tree_sitter", "watchfiles", "smith_tui.assistant.assistant"}
