"""Planning."""

from rig.assistant import played
from rig.smith import bash, call
from smith_tui.model.decisions import Decision, Document

WRITE = call("write", path="f", content="x")
PLAN = call("propose_plan", plan="# Add f\n\n1. Write f\n")


def test_nothing_changes_until_the_plan_is_approved_even_in_auto_mode(smith):
    with smith.screen(WRITE, PLAN, WRITE, mode="auto", flags=["--plugin", "plan"], prompt="/plan add f") as screen:
        screen.review("1. Write f", "planning")
        assert not smith.has("f")
        screen.press("c")
        screen.see("ctrl+j new line")
        screen.submit("keep it small")
        screen.review()
        screen.answer("y")
        screen.see("FINIS")
        screen.see_no("· planning")
    assert "you are planning" in screen.results[0]
    assert "keep it small" in screen.results[1]
    assert smith.read("f") == b"x"


def test_planning_outlasts_a_restart_and_nobody_approves_without_a_screen(smith):
    smith.ok(call("EnterPlanMode"), flags=["--plugin", "plan", "--dialect", "claude"])
    run = smith.ok(bash("touch g"), PLAN, WRITE, flags=["--plugin", "plan", "-c"])
    assert "not approved" in run.results[2]
    assert smith.tree() == {}


async def test_the_model_gets_the_plan_as_the_user_edited_it(project):
    bench = await played(project, PLAN, plugins=["plan"], answers=[lambda _: Decision(Document("Write g instead"))])
    assert "Write g instead" in bench.results[0]
