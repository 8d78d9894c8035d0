"""What a command changed is found by the next run, if Smith was killed before it could look."""

import os
import time

from rig.trees import plant
from rig.turns import shell
from smith_tui.model.events import Landed
from smith_tui.workspace.history import wording


async def killed_during(turns, command):
    await turns.history.begin("talk")
    shell(turns.folder, command)


async def recovered(turns, conversation="talk", landed=()):
    """A new history, once the old one has written all it would."""
    turns.history._worker.submit(int).result()
    turns.restart()
    return await turns.history.recover(conversation, landed)


def names(tracked):
    return {os.path.basename(file.path): file.kind for file in tracked.files}


async def test_only_the_last_commands_changes_are_found_and_only_once(project, open_turns):
    plant(project, {"a": "1\n", "b": "1\n", "old/c": "1\n", "src/d": "1\n"})
    turns = open_turns()
    await turns.run("echo 2 > a; rm -r old; mkdir new; echo 2 > new/e")
    await killed_during(turns, "echo 3 > new/e; rm b; echo 3 > src/f")
    assert not (await recovered(turns, "another")).files
    tracked = await recovered(turns)
    assert names(tracked) == {"e": "modified", "b": "deleted", "f": "new"}
    assert tracked.uncovered == (wording.KILLED,)
    assert [turns.history.load(file.before).data for file in tracked.files if file.before] == [b"1\n", b"2\n"]
    assert not (await recovered(turns)).files


async def test_a_command_that_ended_leaves_nothing_to_find(project, open_turns):
    turns = open_turns()
    await turns.history.end(await turns.history.begin("talk"))
    plant(project, {"mine": "1\n"})
    assert not (await recovered(turns)).files


async def test_what_the_user_wrote_later_is_left_out_and_named(project, open_turns):
    plant(project, {"a": "1\n", "mine": "1\n"})
    turns = open_turns()
    await killed_during(turns, "echo 2 > a")
    plant(project, {"mine": "later\n"})
    os.utime(project / "mine", (time.time() + 3600,) * 2)
    tracked = await recovered(turns)
    assert names(tracked) == {"a": "modified"}
    assert "mine (written after Smith was killed)" in tracked.uncovered[-1]


async def test_edits_that_are_on_record_are_not_put_down_to_the_command(project, open_turns):
    plant(project, {"a": "1\n", "edited": "1\n"})
    turns = open_turns()
    await killed_during(turns, "echo 2 > a")
    turns.edit("edited", "2\n")
    turns.edit("edited", "3\n")
    landed = [(time.time(), entry.event.files[0]) for entry in turns.entries if isinstance(entry.event, Landed)]
    assert names(await recovered(turns, landed=landed)) == {"a": "modified"}
