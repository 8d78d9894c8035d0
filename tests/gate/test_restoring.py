import pytest

from rig.assistant import assistant, no, yes
from rig.scripted_model import Reply
from rig.smith import bash, edit, said
from rig.trees import plant, tree
from smith_tui.model.changes import ChangeSet
from smith_tui.model.decisions import Decision
from smith_tui.model.errors import SmithError

TWO_TURNS = edit("a", ("one", "two")), Reply("first done"), bash("rm a; mkdir d; echo x > d/b"), Reply("second done")


async def test_undo_and_redo_work_after_a_restart_and_the_model_is_told(project):
    plant(project, {"a": "one\r\n"})
    async with assistant(project, *TWO_TURNS, mode="auto") as bench:
        await bench.say()
        between = tree(project)
        await bench.say()
    after = tree(project)
    async with assistant(project, answers=[no, yes, yes], resume="") as bench:
        await bench.parts.restorer.undo()
        assert tree(project) == after
        await bench.parts.restorer.undo()
        assert tree(project) == between
        assert not (project / "d").exists()
        await bench.say()
        assert "undid" in said(bench.requests[-1])
        await bench.parts.restorer.redo()
    assert tree(project) == after


@pytest.mark.parametrize("files", [True, False])
async def test_rewind_branches_the_conversation_and_keeps_the_log(project, files):
    plant(project, {"a": "one\n"})
    async with assistant(project, *TWO_TURNS, mode="auto", answers=[yes]) as bench:
        await bench.say("the first")
        await bench.say("the second")
        restorer, turn = bench.parts.restorer, bench.conversation.turns[1][0]
        await (restorer.rewind(turn, conversation_too=True) if files else restorer.rewind_conversation(turn))
    async with assistant(project, resume="") as bench:
        await bench.say("the third")
    sent = said(bench.requests[0])
    assert ("the first" in sent, "the second" in sent) == (True, False)
    assert (project / "a").exists() is files
    assert ("kept later changes" in sent) is not files
    assert "the second" in bench.conversation.log.path.read_text()


async def test_dropping_a_file_in_the_review_after_the_fact_reverts_only_that(project):
    def keep_first(proposal):
        assert proposal.landed
        return Decision(ChangeSet.of(proposal.subject.changes[0]))

    async with assistant(project, bash("echo 1 > a; echo 2 > b"), mode="auto", answers=[keep_first]) as bench:
        await bench.say()
        await bench.parts.restorer.review(None)
    assert set(tree(project)) == {"a"}


async def test_nothing_to_undo_is_said(project):
    async with assistant(project, answers=[]) as bench:
        with pytest.raises(SmithError, match="nothing to undo"):
            await bench.parts.restorer.undo()
