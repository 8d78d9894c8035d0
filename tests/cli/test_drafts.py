"""`smith drafts`, `smith draft -- COMMAND` and `-p --mode draft`, against both mechanisms."""

import json
import signal
import subprocess
import sys

import pytest

from rig.scripted_model import ScriptedModel
from rig.smith import COMMAND, PATIENCE, Screen, bash, call, eventually, numbered, said, script
from rig.terminal import Terminal
from smith_tui.cli.flags import parse


@pytest.mark.parametrize(
    ("line", "subcommand", "words"),
    [
        ("drafts", "drafts", ""),
        ("drafts --json", "drafts", ""),
        ("drafts apply 3f", "drafts", "apply 3f"),
        ("--theme x draft -- pi -p --json -- x", "draft", "pi -p --json -- x"),
        ("drafts are broken", "", "drafts are broken"),
        ("drafts show the wrong title", "", "drafts show the wrong title"),
        ("draft a letter", "", "draft a letter"),
        ("draft a letter -- soon", "", "draft a letter soon"),
        ("-p drafts", "", "drafts"),
        ("-p draft -- this", "", "draft this"),
    ],
)
def test_a_first_word_is_a_subcommand_only_where_the_rest_fits(line, subcommand, words):
    flags = parse(line.split())
    assert (flags.subcommand, flags.prompt) == (subcommand, words.split())


@pytest.fixture
def keyless(smith, configure_drafts):
    smith.env = {name: value for name, value in smith.env.items() if "KEY" not in name}
    return smith


def drafts(smith, *words):
    return smith.command(COMMAND, "drafts", *words)


def pending(smith):
    return json.loads(drafts(smith, "--json").stdout)


def in_draft(smith, line):
    return smith.command(COMMAND, "draft", "--", "sh", "-c", line)


def test_a_run_leaves_its_draft_pending_and_the_next_goes_on_in_it(smith, configure_drafts):
    first = smith.ok(call("write", path="f", content="one\n"), mode="draft", flags=["--json"])
    (event,) = (event for event in map(json.loads, first.stdout.splitlines()) if event["type"] == "draft")
    assert (event["state"], event["mechanism"], event["files"]) == ("pending", configure_drafts.mechanism, ["f"])
    assert f"Draft {event['id']} ({configure_drafts.mechanism}) is pending" in first.stderr
    smith.ok(bash("cp f g"), mode="ask", flags=["-c"])
    assert [(each["id"], each["state"], each["files"]) for each in pending(smith)] == [
        (event["id"], "ready", ["f", "g"])
    ]
    assert drafts(smith, "apply").code == 0
    assert (smith.tree(), len(smith.conversations())) == ({"f": b"one\n", "g": b"one\n"}, 1)
    assert "landed your draft" in said(smith.ok(flags=["-c"]).requests[0])


def test_show_prints_a_patch_that_git_applies(keyless):
    smith = keyless
    smith.write({"f": numbered(20), "gone": "x\n", "run": "echo\n"})
    in_draft(smith, "sed -i s/010/ten/ f; rm gone; chmod +x run; printf 'no end\r' > 'a b'; ln -s f link; touch empty")
    patch = drafts(smith, "show").stdout
    assert smith.command("git", "apply", stdin=patch.encode()).code == 0
    assert pending(smith) == []
    assert smith.read("a b") == b"no end\r"


def test_apply_changes_nothing_on_a_conflict_and_a_dropped_draft_can_be_restored(keyless):
    smith = keyless
    smith.write({"f": "one\n"})
    in_draft(smith, "echo two > f; touch g")
    smith.write({"f": "mine\n"})
    refused = drafts(smith, "apply")
    assert (refused.code, refused.stderr.strip()[-3:], smith.tree()) == (1, ": f", {"f": b"mine\n"})
    assert smith.conversations() == []
    assert (drafts(smith, "drop").code, pending(smith), drafts(smith, "apply").code) == (0, [], 2)
    smith.write({"f": "one\n"})
    assert (drafts(smith, "restore").code, drafts(smith, "apply").code) == (0, 0)
    assert smith.tree() == {"f": b"two\n", "g": b""}


def test_what_apply_lands_is_undone_in_the_conversation_that_c_opens(smith, configure_drafts):
    smith.write({"f": "one\n"})
    in_draft(smith, "echo two > f")
    drafts(smith, "apply")
    with smith.screen(prompt=None, flags=["-c"]) as screen:
        screen.see("Landed draft")
        screen.submit("/undo")
        screen.review("Undo")
        screen.answer("y")
        assert eventually(lambda: smith.read("f") == b"one\n")


def test_a_program_keeps_its_input_output_and_status_and_loads_no_provider(keyless):
    smith = keyless
    smith.env["PYTHONPROFILEIMPORTTIME"] = "1"
    line = f"cat > {smith.project}/f; echo printed; exit 7"
    done = smith.command(COMMAND, "draft", "--", "sh", "-c", line, stdin=b"piped\n")
    assert (done.code, done.stdout, smith.tree()) == (7, "printed\n", {})
    assert "smith_tui.cli.in_draft" in done.stderr
    assert [name for name in ("httpx", "smith_tui.providers.client", "textual") if f" {name}\n" in done.stderr] == []
    assert "+piped" in drafts(smith, "show").stdout


def test_a_missing_program_is_named_and_leaves_no_draft(keyless):
    done = keyless.command(COMMAND, "draft", "--", "no-such-program")
    assert (done.code, "no-such-program" in done.stderr) == (127, True)
    assert not list(keyless.home.glob(".local/share/smith/plugins/drafts/*/*"))


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_programs_work_outlives_smith_and_cannot_be_applied_while_it_runs(keyless, ending):
    smith = keyless
    argv = [COMMAND, "draft", "--", "sh", "-c", "touch f; echo begun; exec cat"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(argv, cwd=smith.project, env=smith.env, **pipes) as running:
        assert running.stdout.readline() == b"begun\n"
        assert "open in another Smith" in drafts(smith, "apply").stderr
        running.send_signal(ending)
        running.wait(PATIENCE)
    assert eventually(lambda: [(each["state"], each["files"]) for each in pending(smith)] == [("ready", ["f"])])


def test_ctrl_c_after_the_program_has_ended_does_not_cut_smith_short(keyless):
    argv = [COMMAND, "draft", "--", "sh", "-c", "touch f; echo begun; exec cat"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(argv, cwd=keyless.project, env=keyless.env, **pipes) as running:
        assert running.stdout.readline() == b"begun\n"
        running.stdin.close()
        assert eventually(lambda: running.send_signal(signal.SIGINT) or running.poll() is not None)
        assert b"is pending" in running.stderr.read()


PROGRAM = """\
import os, signal
for name in ("SIGINT", "SIGWINCH", "SIGCONT"):
    signal.signal(getattr(signal, name), lambda *_, name=name: os.write(1, f"heard {name}\\n".encode()))
print("waiting", flush=True)
open("f", "w").write(input() + "\\n")
"""


def test_keys_and_resizing_reach_the_program_and_its_review_prints_the_comments(keyless):
    smith = keyless
    smith.write({"program.py": PROGRAM}, under=smith.home)
    with Terminal(["bash", "--norc", "-i"], smith.project, smith.env | {"PS1": "ready> "}, 100, 30) as terminal:
        screen = Screen(terminal, [])
        screen.see("ready>")
        screen.press(f"{COMMAND} draft -- {sys.executable} ~/program.py\r")
        screen.see("waiting")
        screen.press("\x03")
        screen.see("heard SIGINT")
        terminal.resize(90, 30)
        screen.see("heard SIGWINCH")
        screen.press("\x1a")
        screen.see("Stopped")
        screen.press("fg\r")
        screen.see("heard SIGCONT")
        screen.press("typed_text\r")
        screen.review("n discard", "typed_text")
        assert ("send back" in screen.text, smith.tree()) == (False, {})
        screen.press("c")
        screen.see("Comment on")
        screen.submit("a remark")
        screen.review("┃ a remark")
        screen.answer("y")
        screen.see("Landed 1 file", "- f, line 1 (`typed_text`): a remark")
    assert smith.tree() == {"f": b"typed_text\n"}


def test_esc_leaves_a_programs_draft_pending(keyless):
    smith = keyless
    with Terminal(
        [COMMAND, "draft", "--", "sh", "-c", "touch f; exit 3"], smith.project, smith.env, 80, 24
    ) as terminal:
        Screen(terminal, []).review("esc later")
        terminal.escape()
        assert terminal.wait(PATIENCE) == 3
    assert (smith.tree(), [each["files"] for each in pending(smith)]) == ({}, [["f"]])


def test_doctor_names_the_mechanism(smith, configure_drafts):
    with ScriptedModel(script([])) as model:
        assert f"drafts    {configure_drafts.mechanism}" in smith.command(*smith.argv(model.url), "doctor").stdout
