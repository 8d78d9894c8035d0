"""What landed, or what a command changed, is found by the next run if Smith was killed before it could record it."""

import marshal
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from rig.trees import plant, tree
from rig.turns import GIT_INIT, shell
from smith_tui.agent.edit_plan import EditPlan
from smith_tui.workspace.history import snapshot, wording


async def killed_during(turns, command):
    async with turns.watching():
        shell(turns.folder, command)
        await turns.kill()


def names(landed):
    return {os.path.basename(file.path): file.kind for file in landed.files}


async def test_only_the_last_commands_changes_are_found_and_only_once(project, open_turns):
    plant(project, {"a": "1\n", "b": "1\n", "old/c": "1\n", "src/d": "1\n"})
    turns = open_turns()
    await turns.run("echo 2 > a; rm -r old; mkdir new; echo 2 > new/e")
    await killed_during(turns, "echo 3 > new/e; rm b; echo 3 > src/f")
    landed = await turns.resume()
    assert names(landed) == {"e": "modified", "b": "deleted", "f": "new"}
    assert landed.uncovered == (wording.KILLED,)
    assert [turns.history.load(file.before).data for file in landed.files if file.before] == [b"1\n", b"2\n"]
    await turns.kill()
    assert not (await turns.resume()).files


async def test_a_command_that_ended_leaves_nothing_to_find(project, open_turns):
    turns = open_turns()
    await turns.run("true")
    await turns.kill()
    plant(project, {"mine": "1\n"})
    assert not (await turns.resume()).files


async def test_what_the_user_wrote_later_is_left_out_and_named(project, open_turns):
    plant(project, {"a": "1\n", "mine": "1\n"})
    turns = open_turns()
    await killed_during(turns, "echo 2 > a")
    plant(project, {"mine": "later\n"})
    os.utime(project / "mine", (time.time() + 3600,) * 2)
    landed = await turns.resume()
    assert names(landed) == {"a": "modified"}
    assert "mine (written after Smith was killed)" in landed.uncovered[-1]


async def test_edits_that_are_on_record_are_not_put_down_to_the_command(project, open_turns):
    plant(project, {"a": "1\n", "edited": "1\n"})
    turns = open_turns()
    async with turns.watching():
        await turns.edit("edited", "2\n")
        await turns.edit("edited", "3\n")
        await killed_during(turns, "echo 2 > a")
    assert names(await turns.resume()) == {"a": "modified"}


async def test_branch_that_a_killed_command_switched_to_is_left_again(project, open_turns):
    plant(project, {"a": "1\n"})
    shell(project, f"{GIT_INIT}; git checkout -qb other; echo 2 > a; git commit -qam two; git checkout -q main")
    turns = open_turns()
    await killed_during(turns, "git checkout -q other")
    await turns.resume()
    await turns.undo()
    assert shell(project, "git status -sb") == "## main\n"


class Killed(BaseException):
    pass


@pytest.mark.parametrize("written", [True, False])
async def test_edit_is_recorded_on_resume_only_if_it_was_written(project, open_turns, monkeypatch, written):
    plant(project, {"a": "1\n"})
    turns, before, write = open_turns(), tree(project), EditPlan.write

    async def write_and_die(*arguments):
        if written:
            await write(*arguments)
        await turns.kill()
        raise Killed

    monkeypatch.setattr(EditPlan, "write", write_and_die)
    with suppress(Killed):
        await turns.edit("a", "2\n")
    assert names(await turns.resume()) == ({"a": "modified"} if written else {})
    if written:
        await turns.undo()
    assert tree(project) == before


async def test_checkpoint_of_format_1_is_read(project, open_turns):
    """Its encoding belongs to one version of Python, so it is made here instead of kept as a sample."""
    plant(project, {"a": "1\n"})
    turns = open_turns()
    await turns.run("true")
    folders = {path: tuple(folder)[:9] for path, folder in turns.history._tracker.moment.folders.items()}
    head = "base", snapshot.dump({}), [], time.time_ns(), time.time_ns()
    name = f"trail\0{1} {sys.implementation.cache_tag}\0{turns.conversation.id}"
    turns.history._store.remember({name: marshal.dumps(head), "base": marshal.dumps(folders)})
    shell(project, "rm a")
    await turns.kill()
    assert names(await turns.resume()) == {"a": "deleted"}


async def test_ledger_of_format_1_is_read(project, open_turns):
    turns, sample = open_turns(), (Path(__file__).parents[2] / "formats/ledger-1.jsonl").read_text()
    await turns.kill()
    plant(project, {"a": "1\n"})
    plant(turns.paths.history, {f"ledger/{turns.conversation.id}.jsonl": sample.replace("/project", str(project))})
    assert names(await turns.resume()) == {"a": "new"}
