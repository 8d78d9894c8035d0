"""Hooks."""

import json
import subprocess

from rig.assistant import assistant, no, played, yes
from rig.scripted_model import Reply
from rig.smith import bash, call, said


def hook(smith, moment, **keys):
    rows = "".join(f"{key} = {value!r}\n" for key, value in keys.items())
    smith.configure(f'plugins = ["hooks"]\n[[plugin.hooks.{moment}]]\n{rows}')


async def test_a_formatter_gets_names_as_text_and_its_changes_are_shown_and_undone(smith, project):
    hook(smith, "after", on="edit", match="*.py", run='for f; do echo formatted >> "$f"; done')
    name = "$(touch pwned) -x.py"
    writes = call("write", path=name, content="a\n"), call("write", path="b.txt", content="b\n")
    async with assistant(project, *writes, mode="auto", answers=[yes]) as bench:
        await bench.say()
        assert smith.tree() == {name: b"a\nformatted\n", "b.txt": b"b\n"}
        assert "+formatted" in bench.results[0]
        assert "+formatted" in bench.of("landed")[1].files[0].patch
        await bench.parts.restorer.undo()
    assert smith.tree() == {}


async def test_a_hook_does_not_run_after_a_rejected_edit(smith, project):
    hook(smith, "after", on="edit", run="touch ran")
    await played(project, call("write", path="a", content="a"), mode="ask", answers=[no])
    assert smith.tree() == {}


async def test_a_hook_blocks_a_command_in_any_dialect(smith, project):
    hook(smith, "before", on="command", match="*deploy*", run='echo "not today: $SMITH_HOOK_SUBJECT"; exit 1')
    calls = (call("exec_command", cmd=f"touch {name}") for name in ("deploy", "other"))
    bench = await played(project, *calls, dialect="codex")
    assert "not today: touch deploy" in bench.results[0]
    assert smith.tree() == {"other": b""}


async def test_failing_tests_go_back_to_the_model_a_bounded_number_of_times(smith, project):
    hook(smith, "turn_end", run="echo red; test -e fixed", retries=2)
    bench = await played(project, Reply("done"))
    assert len(bench.requests) == 3
    assert "still fails after 2 tries" in bench.notices
    bench = await played(project, Reply("done"), bash("touch fixed"))
    assert "red" in said(bench.requests[1])
    assert "now passes" in bench.notices


async def test_a_hook_that_hangs_is_ended(smith, project):
    hook(smith, "before", on="command", run="sleep 300", timeout=0.1)
    assert "timed out" in (await played(project, bash("touch x"))).results[0]
    assert smith.tree() == {}


def test_a_mistyped_hook_does_not_switch_its_protection_off(smith):
    hook(smith, "before", on="command", rnu="exit 1")
    assert 'Did you mean "run"?' in smith.ok(bash("touch x")).stderr
    assert smith.tree() == {}


def test_a_hook_and_json_get_what_a_command_changed_with_its_folders_and_git(smith, project):
    hook(smith, "after", on="command", run='echo "$@" > ../heard')
    subprocess.run(["git", "init", "-qb", "main"], cwd=project, check=True)
    run = smith.ok(bash("mkdir empty; echo 1 > a; git switch -c topic"), flags=["--json"])
    (landed,) = (event for event in map(json.loads, run.stdout.splitlines()) if event["type"] == "landed")
    assert [(file["path"], file["uncertain"]) for file in landed["files"]] == [(str(project / "a"), False)]
    assert [(folder["path"], folder["before"]) for folder in landed["folders"]] == [(str(project / "empty"), None)]
    assert {"kind": "head", "name": "HEAD", "before": "refs/heads/main", "after": "refs/heads/topic"} in landed["git"]
    assert (project.parent / "heard").read_text() == "./a\n"
