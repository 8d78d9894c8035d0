"""Edits, commands, background processes and other Smiths that overlap are each recorded once, and in order."""

import contextlib
import os
import random
from itertools import pairwise

import pytest

from rig.assistant import until
from rig.trees import folders, plant, tree
from rig.turns import GIT_INIT, shell
from smith_tui.model.actions import Command
from smith_tui.model.errors import SmithError
from smith_tui.model.events import Landed

NAMES = ("a", "b", "d/c", "d/e/f")
WRITES = (
    *("echo {n} >> {0}", "echo same > {0}", "rm -f {0}", "mv {0} {1}", "cp {0} {1}", "chmod 755 {0}"),
    *("rm -rf d", "mkdir -p d/e empty{n}", "chmod 750 d", "cat {0} {1} > generated"),
)
GIT = (
    *("git add -A", "git add -A; git commit -m {n}", "git stash -u", "git stash pop", "git checkout other"),
    *("git checkout main", "git switch -c new{n}", "git reset --hard", "git reset HEAD~", "git gc --prune=never"),
)
GIT_STATE = "git symbolic-ref HEAD; git for-each-ref refs/heads; git stash list --format=%H; git ls-files --stage"


def records(turns):
    landings = (entry.event for entry in turns.entries if isinstance(entry.event, Landed))
    return [record for landed in landings for record in landed.files]


def history_of(turns, name):
    """Each recorded change of a file, as its text before and after."""
    sides = ((record.before, record.after) for record in records(turns) if record.path == str(turns.folder / name))
    return [tuple(state and turns.history.load(state).data.decode() for state in pair) for pair in sides]


async def test_edits_and_a_watchers_changes_are_recorded_in_the_order_they_happened(project, open_turns):
    turns = open_turns()
    async with turns.watching():
        shell(project, "printf generated > g")
        await turns.edit("g", "mended")
        await turns.run("true")
        await turns.edit("g", "again")
        shell(project, "printf mended > g")
    steps = [None, "generated", "mended", "again", "mended"]
    assert history_of(turns, "g") == list(pairwise(steps))


@pytest.mark.parametrize("start", ["", "nohup", "timeout 60", "setsid"])
@pytest.mark.parametrize("in_next_turn", [False, True])
async def test_what_a_process_that_was_left_running_changes_in_a_turn_is_undone(
    project, open_turns, start, in_next_turn
):
    plant(project, {"f": "one\n"})
    os.mkfifo(project.parent / "go")
    turns = open_turns()
    async with contextlib.AsyncExitStack() as turn:
        await turn.enter_async_context(turns.timeline.turn())
        await turns.run(f"{start} sh -c 'cat ../go; echo two > f' >/dev/null 2>&1 &")
        if in_next_turn:
            await turn.aclose()
            plant(project, {"mine": "between turns\n"})
            turns.say()
            await turn.enter_async_context(turns.timeline.turn())
            await turns.run("true")
        shell(project, ": > ../go")
        await until(lambda: (project / "f").read_text() == "two\n")
    await turns.undo()
    assert ((project / "f").read_text(), (project / "mine").exists()) == ("one\n", in_next_turn)


async def test_save_between_two_commands_of_a_turn_is_the_users(project, open_turns):
    turns = open_turns()
    async with turns.timeline.turn():
        await turns.run("true")
        plant(project, {"mine": "1"})
        await turns.run("true")
    assert not records(turns)


async def test_file_goes_to_the_command_that_names_it_and_any_other_is_marked(project, open_turns):
    turns = open_turns()
    async with turns.watching("make > log"):
        plant(project, {"log": "1", "perhaps mine": "1"})
        await turns.run("echo 1 > a")
    landings = [entry.event for entry in turns.entries if isinstance(entry.event, Landed)]
    calls = {os.path.basename(file.path): landed.call_id for landed in landings for file in landed.files}
    assert calls == {"log": "call1", "perhaps mine": "call1", "a": "call2"}
    notes = {change.path.name: change.note for change in (await turns.undo()).subject.changes}
    assert [name for name, note in notes.items() if "a save of your own" in note] == ["perhaps mine"]


async def test_users_own_command_beside_the_models_is_not_put_down_to_it(project, open_turns):
    plant(project, {"a": "1\n"})
    shell(project, GIT_INIT)
    turns, mine = open_turns(), "echo 2 > a; git commit -qam mine"
    async with turns.watching():
        with turns.timeline.users_command(Command(mine, project)):
            shell(project, mine)
    with pytest.raises(SmithError, match="nothing to undo"):
        await turns.undo()


@pytest.mark.parametrize("start", [".", "sub"])
@pytest.mark.parametrize("second_quits", [False, True])
async def test_each_of_two_smiths_undoes_only_its_own_work(project, open_turns, start, second_quits):
    plant(project, {"sub/shared": "1\n2\n3\n4\n5\n", "sub/b": "1\n"})
    first, second, before = open_turns(), open_turns(project / start), tree(project)
    async with first.watching("echo 1 > sub/a"):
        shell(project, "echo 1 > sub/a; sed -i.old s/1/first/ sub/shared; rm sub/*.old")
        await second.edit(project / "sub/shared", lambda data: data.replace(b"5", b"second"))
        await second.edit(project / "sub/new/c", "new\n")
        await second.run(f"echo 2 > {project}/sub/b")
        if second_quits:
            await second.restart()
    await first.undo()
    now = {name: state.data for name, state in tree(project).items()}
    assert now == {"sub/shared": b"1\n2\n3\n4\nsecond\n", "sub/b": b"2\n", "sub/new/c": b"new\n"}
    await second.undo()
    assert (tree(project), list(folders(project))) == (before, ["sub"])


async def test_file_that_another_smiths_running_command_names_is_left_to_it(project, open_turns):
    first, second = open_turns(), open_turns()
    async with first.watching("echo 1 > a; sleep 9"), second.watching("make"):
        plant(project, {"a": "1\n", "b": "1\n"})
    assert [os.path.basename(record.path) for record in records(second)] == ["b"]
    assert history_of(first, "a") == [(None, "1\n")]


@pytest.mark.parametrize("seed", range(int(os.environ.get("OVERLAP_SEEDS", "16"))))
async def test_random_overlaps_are_undone_to_the_first_bytes(project, open_turns, seed):
    chance = random.Random(seed)
    plant(project, dict.fromkeys(NAMES, "same\n"))
    shell(
        project, f"{GIT_INIT}; git checkout -qb other; echo 2 > a; git commit -qam 2; git checkout -q main; echo 3 > b"
    )
    before = tree(project), folders(project), shell(project, GIT_STATE)
    turns = open_turns()

    def command(choices):
        return chance.choice(choices).format(*chance.sample(NAMES, 2), n=chance.randrange(1000))

    for _ in range(3):
        turns.say()
        async with contextlib.AsyncExitStack() as turn:
            await turn.enter_async_context(turns.timeline.turn())
            running = []
            for _ in range(chance.randint(3, 9)):
                match chance.choice(["edit", "edit", "run", "git", "start", "write", "write", "end", "kill"]):
                    case "edit":
                        await turns.edit(chance.choice(NAMES), chance.choice(["same\n", f"{chance.random()}\n", None]))
                    case "run" | "git" as kind:
                        await turns.run(command(GIT if kind == "git" else WRITES), check=False)
                    case "start":
                        running.append(await turn.enter_async_context(contextlib.AsyncExitStack()))
                        await running[-1].enter_async_context(turns.watching())
                    case "write" if running:
                        shell(project, command(WRITES + GIT[:2]), check=False)
                    case "end" if running:
                        await running.pop(chance.randrange(len(running))).aclose()
                    case "kill":
                        await turns.kill()
                        await turn.aclose()
                        await turns.resume()
                        break

    last = {}
    for record in records(turns):
        assert last.get(record.path, record.before) == record.before != record.after
        last[record.path] = record.after
    with contextlib.suppress(SmithError):
        while True:
            await turns.undo()
    assert (tree(project), folders(project), shell(project, GIT_STATE)) == before
