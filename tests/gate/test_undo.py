"""Undo, redo, rewind and /diff over several turns, and beside the user's own changes."""

import random
import shlex
import sys
from dataclasses import replace

import pytest

from rig.trees import plant, tree
from rig.turns import open_turns, shell  # noqa: F401
from smith_tui.gate.undo import plan_diff
from smith_tui.model.changes import ChangeSet
from smith_tui.model.decisions import Decision
from smith_tui.model.errors import SmithError
from smith_tui.workspace.stale import in_the_way, is_folder

LINES = "".join(f"{number}\n" for number in range(1, 10))
NAMES = ["a", "b.txt", "d", "d/a", "d/e", "d/e/f", "g/h é"]
CONTENTS = [b"", b"x", b"one\ntwo\n", b"one\r\nTWO\r\n", b"\xff\xfea\0\n\0", b"\0\x01\xfe", b"caf\xe9\n"]
COMMANDS = [
    *("echo {n} >> {0}", "printf {n} > {0}", ": > {0}", "sed -i.old s/one/{n}/ {0}", "rm -rf {0}", "mv {0} {1}"),
    *("cp -R {0} {1}", "chmod 755 {0}", "ln -sfn {1} {0}", "ln -f {0} {1}", "rm -rf {0}; mkdir -p {0}; echo > {0}/a"),
]


@pytest.fixture
def turns(project, open_turns):  # noqa: F811
    plant(project, {"a": LINES, "b": "b\n"})
    return open_turns()


def is_editable(path):
    """An edit to a file with several names records only one of them."""
    if in_the_way(path) or is_folder(path) or path.is_symlink():
        return False
    return not path.exists() or path.stat().st_nlink == 1


async def random_turn(turns, chance):
    for _ in range(chance.randint(1, 4)):
        path = turns.folder / chance.choice(NAMES)
        if chance.random() < 0.3 and is_editable(path):
            await turns.edit(path, chance.choice([*CONTENTS, None]))
        else:
            parts = chance.choices(COMMANDS, k=chance.randint(1, 3))
            filled = (part.format(*map(shlex.quote, chance.sample(NAMES, 2)), n=chance.randrange(9)) for part in parts)
            await turns.run("; ".join(filled), check=False)


@pytest.mark.parametrize("seed", range(24))
async def test_undo_redo_and_rewind_restore_every_byte(project, open_turns, seed):  # noqa: F811
    chance = random.Random(seed)
    plant(project, {name: chance.choice(CONTENTS) for name in ("a", "b.txt", "d/a", "d/e/f", "g/h é")})
    turns = open_turns()
    states, starts = [tree(project)], []
    while len(starts) < 4:
        turn = turns.say()
        await random_turn(turns, chance)
        if tree(project) != states[-1]:
            states.append(tree(project))
            starts.append(turn)
    at = len(starts)
    for step in [-1] * 4 + [1] * 4 + chance.choices([-1, 1], k=6) + [1] * 4:
        if chance.random() < 0.1:
            await turns.restart()
        if 0 <= at + step < len(states):
            await turns.undo() if step < 0 else await turns.redo()
            at += step
            assert tree(project) == states[at]
    target = chance.choice([index for index, state in enumerate(states) if state != states[-1]])
    await turns.rewind(starts[target])
    assert tree(project) == states[target]
    await turns.redo()
    assert tree(project) == states[-1]


async def test_later_changes_of_the_user_are_merged(project, turns):
    await turns.edit("a", LINES.replace("2", "two"))
    await turns.run("echo ten >> a")
    plant(project, {"a": LINES.replace("2", "two").replace("5", "mine") + "ten\n", "b": "mine\n"})
    mine = tree(project)
    assert not (await turns.undo()).warnings
    assert [(project / name).read_text() for name in "ab"] == [LINES.replace("5", "mine"), "mine\n"]
    await turns.redo()
    assert tree(project) == mine


async def test_change_of_the_user_between_two_edits_of_a_turn_survives(project, turns):
    await turns.edit("a", LINES.replace("1", "one"))
    plant(project, {"a": (project / "a").read_text().replace("5", "mine")})
    await turns.edit("a", (project / "a").read_text().replace("9", "nine"))
    await turns.undo()
    assert (project / "a").read_text() == LINES.replace("5", "mine")


async def test_change_to_the_same_line_is_a_conflict_that_keeps_both(project, turns):
    await turns.edit("b", "theirs\n")
    plant(project, {"b": "mine\n"})
    restoration = await turns.undo()
    assert "Conflict" in restoration.warnings[0]
    assert "Conflict" in restoration.subject.changes[0].note
    assert (project / "b").read_text() == "<<<<<<< yours\nmine\n=======\nb\n>>>>>>> undo\n"


async def test_new_file_that_the_user_has_added_to_is_not_deleted(project, turns):
    await turns.edit("new", "theirs\n")
    plant(project, {"new": "theirs\nmine\n"})
    with pytest.raises(SmithError, match="Left in place, because of changes made since: new"):
        await turns.undo()
    assert (project / "new").read_text() == "theirs\nmine\n"


async def test_binary_file_changed_since_stays_with_the_earlier_version_beside_it(project, turns):
    await turns.edit("b", b"\0theirs")
    plant(project, {"b": b"\0mine"})
    await turns.undo()
    assert [(project / name).read_bytes() for name in ("b", "b.undo")] == [b"\0mine", b"b\n"]


async def test_change_to_a_moved_file_moves_back_with_it(project, turns):
    await turns.run("mv b c")
    plant(project, {"c": "b\nmine\n"})
    await turns.undo()
    assert (sorted(tree(project)), (project / "b").read_text()) == (["a", "b"], "b\nmine\n")


async def test_file_of_the_user_in_a_new_folder_keeps_the_folder(project, turns):
    await turns.run("rm b; mkdir b; echo x > b/theirs")
    plant(project, {"b/mine": "mine"})
    assert "in the way" in (await turns.undo()).warnings[0]
    assert sorted(tree(project)) == ["a", "b/mine"]


async def test_undo_never_writes_through_a_link_that_appeared(project, turns, tmp_path):
    await turns.edit("d/file", "1")
    turns.say()
    await turns.run("rm d/file b")
    shell(project, "mkdir ../outside; rmdir d; ln -s ../outside d")
    assert "in the way" in (await turns.undo()).warnings[0]
    assert not tree(tmp_path / "outside")


async def test_undo_writes_through_a_hard_link_only_if_the_change_did(project, turns, tmp_path):
    shell(project, "ln a ../older")
    await turns.edit("a", "edited\n")
    await turns.run("echo more >> a; echo more >> b")
    shell(project, "ln b ../newer")
    await turns.undo()
    assert (project / "a").samefile(tmp_path / "older")
    assert [(project / name).read_text() for name in ("a", "b", "../newer")] == [LINES, "b\n", "b\nmore\n"]


async def test_save_during_the_review_of_an_undo_is_not_overwritten(project, turns):
    def save_and_approve(proposal):
        plant(project, {"b": "mine\n"})
        return Decision(proposal.subject)

    await turns.edit("b", "theirs\n")
    turns.decide = save_and_approve
    assert "planned again" in (await turns.undo()).warnings[0]
    assert "mine\n" in (project / "b").read_text()


async def test_file_that_keeps_changing_does_not_hold_up_the_undo(project, turns):
    def log_and_approve(proposal):
        shell(project, "echo request >> a")
        return Decision(proposal.subject)

    await turns.run("sed -i.old s/1/one/ a; echo 2 > b")
    turns.decide = log_and_approve
    assert "keeps writing there: a" in " ".join((await turns.undo()).warnings)
    assert (project / "b").read_text() == "b\n"


async def test_review_names_the_turn(turns):
    turns.say("make it\nfaster, and then " + "more " * 50)
    await turns.edit("b", "1")
    assert (await turns.undo()).title == "Undo “make it faster, and then more m…”"


@pytest.mark.parametrize("how", ["undo", "rewind"])
async def test_what_was_in_the_way_of_an_undo_is_restored_once_the_way_is_clear(project, turns, how):
    before, turn = tree(project), turns.say()
    await turns.run("rm a; echo 2 > b")
    plant(project, {"a/mine": "1\n"})
    await turns.undo()
    shell(project, "mv a ../elsewhere")
    await turns.restart()
    await (turns.undo() if how == "undo" else turns.rewind(turn))
    assert tree(project) == before


async def test_what_was_dropped_from_an_undo_is_offered_by_the_next(project, turns):
    def keep_last_line(proposal):
        change = next(change for change in proposal.subject.changes if change.path.name == "a")
        return Decision(ChangeSet.of(replace(change, after=replace(change.after, data=f"{LINES}ten\n".encode()))))

    await turns.edit("c", "first turn\n")
    before = tree(project)
    turns.say()
    await turns.run("sed -i.old s/1/one/ a; echo ten >> a; mkdir -p d/e; echo new > d/e/f")
    after = tree(project)
    turns.decide, approve = keep_last_line, turns.decide
    await turns.undo()
    partly, turns.decide = tree(project), approve
    assert "what the last undo left" in (await turns.undo()).warnings[-1]
    assert (tree(project), (project / "d").exists()) == (before, False)
    for expected in (partly, after):
        await turns.redo()
        assert tree(project) == expected


@pytest.mark.not_root
async def test_read_only_folder_holds_back_only_its_own_files(project, turns):
    plant(project, {"d/f": "1"})
    await turns.run("echo 2 | tee d/f > b")
    (project / "d").chmod(0o555)
    assert "Cannot restore d/f: the folder is read-only." in (await turns.undo()).warnings
    assert (project / "b").read_text() == "b\n"


@pytest.mark.parametrize("with_files", [True, False])
async def test_rewound_conversation_is_brought_back_by_redo(project, turns, with_files):
    turn = turns.say("the second")
    await turns.edit("b", "2")
    branch, after = list(turns.conversation.branch), tree(project)
    await (turns.rewind(turn, conversation_too=True) if with_files else turns.restorer.rewind_conversation(turn))
    await turns.restart()
    assert len(turns.conversation.turns) == 1
    assert bool(await turns.redo()) is with_files
    await turns.restart()
    assert (turns.conversation.branch[: len(branch)], tree(project)) == (branch, after)
    with pytest.raises(SmithError, match="nothing to redo"):
        await turns.redo()
    await turns.undo()
    assert (project / "b").read_text() == "b\n"


async def test_redo_asks_before_it_sets_newer_messages_aside(turns):
    await turns.restorer.rewind_conversation(turns.say("the second"))
    turns.say("another second")
    assert "sets aside the 1 message" in (await turns.redo()).warnings[0]
    assert [said.message.text for _, said in turns.conversation.turns] == ["go on", "the second"]


async def test_new_change_ends_redo(turns):
    with pytest.raises(SmithError, match="nothing to undo"):
        await turns.undo()
    await turns.edit("b", "1")
    await turns.undo()
    turns.say()
    await turns.edit("a", "2")
    with pytest.raises(SmithError, match="nothing to redo"):
        await turns.redo()


async def test_diff_shows_the_net_change_of_a_turn_or_of_the_conversation(turns):
    await turns.edit("a", "1")
    turn = turns.say()
    await turns.edit("b", "2")
    await turns.edit("b", "3")
    (change,) = plan_diff(turns.entries, turns.history, turn).changes.changes
    assert (change.before.data, change.after.data) == (b"b\n", b"3")
    assert len(plan_diff(turns.entries, turns.history, None).changes.changes) == 2


async def test_revert_in_diff_is_undone_before_the_turn(project, turns):
    before = tree(project)
    await turns.edit("a", "1")
    await turns.edit("b", "2")
    after = tree(project)
    await turns.revert("a")
    for expected in (after, before):
        await turns.undo()
        assert tree(project) == expected


async def test_turn_with_a_revert_in_its_middle_is_undone_whole(project, turns):
    before = tree(project)
    await turns.edit("a", "1")
    await turns.edit("b", "2")
    await turns.revert("a")
    await turns.edit("c", "3")
    await turns.undo()
    assert tree(project) == before


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux tells who holds a file open.")
async def test_log_that_a_server_holds_open_stays_and_does_not_stand_in_for_a_turn(project, turns):
    with (project / "log").open("ab", buffering=0) as log:
        await turns.edit("b", "edited\n")
        turns.say("only a question")
        async with turns.watching():
            log.write(b"first\n")
        assert "keeps writing there: log" in " ".join((await turns.undo()).warnings)
        log.write(b"second\n")
    assert [(project / name).read_text() for name in ("b", "log")] == ["b\n", "first\nsecond\n"]
