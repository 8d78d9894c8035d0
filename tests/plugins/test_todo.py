"""The checklist."""

from rig.assistant import assistant, played
from rig.scripted_model import Reply
from rig.smith import call, said

LIST = call(
    "todo_write", todos=[{"content": "read it", "status": "completed"}, {"content": "fix it", "status": "in_progress"}]
)


def test_the_panel_shows_and_comes_back_on_resume(smith):
    for replies, flags, prompt in [([LIST], [], "go"), ([], ["-c"], None)]:
        with smith.screen(*replies, flags=["--plugin", "todo", *flags], size=(80, 24), prompt=prompt) as screen:
            screen.see("To do · 1 of 2 done", "▸ fix it", "FINIS")
    with smith.screen(flags=["--plugin", "todo", "-c"], prompt=None) as screen:
        screen.see("▸ fix it")
        screen.submit("/new")
        screen.see_no("▸ fix it")


async def test_it_survives_compaction(project):
    replies = LIST, Reply("blah " * 3000, chunk=5000), Reply("summary")
    async with assistant(project, *replies, plugins=["todo"]) as bench:
        await bench.say()
        await bench.agent.compactor.compact("")
        await bench.say("go on")
    assert "blah" not in said(bench.requests[-1])
    assert "#2 [in_progress] fix it" in said(bench.requests[-1])


async def test_tasks_are_changed_one_at_a_time(project):
    bench = await played(
        project,
        call("TaskCreate", subject="one", metadata={"a": 1, "b": 2}),
        call("TaskCreate", subject="two", activeForm="Doing two"),
        call("TaskUpdate", taskId=1, addBlocks=["2"], metadata={"a": None}),
        call("TaskList"),
        call("TaskGet", taskId="1"),
        call("TaskUpdate", taskId="1", status="deleted"),
        call("TaskUpdate", taskId="2", status="in_progress"),
        call("TaskUpdate", taskId="1", status="completed"),
        plugins=["todo"],
        dialect="claude",
        answers=[],
    )
    assert bench.results[3] == "#1 [pending] one\n#2 [pending] two [blocked by #1]"
    assert bench.results[4] == '#1 [pending] one\nBlocks: #2\n{"b": 2}'
    assert 'no task "1"' in bench.results[7]
    assert bench.panels["todo"] == "To do · 0 of 1 done\n▸ Doing two"


async def test_a_subagent_does_not_replace_the_main_list(project):
    nested = call("agent", description="sub", prompt="p"), call("todo_write", todos=[]), Reply("report")
    bench = await played(project, LIST, *nested, plugins=["todo", "subagents"], answers=[])
    assert "fix it" in bench.panels["todo"]
