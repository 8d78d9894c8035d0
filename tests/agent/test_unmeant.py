"""A call does what the model meant or nothing, and never overwrites a change that the model has not seen."""

import asyncio
import json

import pytest
from pydantic import BaseModel, ConfigDict, model_validator

from rig.assistant import assistant, played, yes
from rig.smith import bash, call, edit
from rig.trees import plant
from smith_tui.api import Answer, Arguments, FileView, ToolError, tool
from smith_tui.model.messages import ToolCall

WRITE = call("write", path="f", content="rewritten\n")
ADD = call("apply_patch", input="*** Begin Patch\n*** Add File: f\n+rewritten\n*** End Patch")
MOVE = call("apply_patch", input="*** Begin Patch\n*** Update File: g\n*** Move to: f\n-g\n+rewritten\n*** End Patch")
READ = call("read", path="f")


@pytest.mark.parametrize(
    ("dialect", "reply", "words"),
    [
        ("pi", bash("rm f", cwd="demo"), 'bash has no argument "cwd", so nothing was run. It takes: command, timeout.'),
        ("pi", call("write", path="f", content="x", append=True), '"append"'),
        ("pi", call("write", path="f", content="x", overwrite=False), '"overwrite"'),
        ("pi", call("edit", path="f", edits=[{"oldText": "a", "newText": "b", "regex": True}]), '"regex" in edits[0]'),
        ("pi", call("edit", path="f", oldText="a", newText="b", after="c"), 'no argument "after",'),
        ("claude", call("Bash", command="rm f", workdir="demo"), '"workdir"'),
        ("codex", call("exec_command", cmd="rm f", cwd="demo"), '"cwd"'),
        ("codex", call("apply_patch", input="*** Begin Patch\n*** Delete File: f\n*** End Patch", cwd="d"), '"cwd"'),
        ("cursor", call("delete_file", target_file="f", dry_run=True), '"dry_run"'),
    ],
)
async def test_call_with_an_argument_that_the_tool_lacks_is_refused(project, dialect, reply, words):
    plant(project, {"f": "a\n"})
    bench = await played(project, reply, dialect=dialect)
    assert words in bench.results[0]
    assert (project / "f").read_text() == "a\n"


@pytest.mark.parametrize(
    ("dialect", "reply"),
    [
        ("pi", bash("touch made", description="Make it", cwd="", env={}, user=None, run_in_background=False)),
        ("codex", call("exec_command", cmd="touch made", prefix_rule=["touch"])),
        ("cursor", call("run_terminal_cmd", command="touch made", require_user_approval=True)),
    ],
)
async def test_harmless_extras_pass_and_are_not_offered(project, dialect, reply):
    bench = await played(project, reply, dialect=dialect)
    assert (project / "made").exists()
    assert not any(name in str(bench.requests[0]) for name in ("prefix_rule", "require_user_approval"))


class Plain(BaseModel):
    path: str = ""


class Lenient(Arguments):
    model_config = ConfigDict(extra="ignore")
    path: str = ""


class Renaming(Arguments):
    path: str = ""

    @model_validator(mode="before")
    @classmethod
    def _old_name(cls, data):
        return {"path": data.get("file", ""), **data}


def parse(model, **given):
    async def plan(arguments: model, files: FileView) -> Answer: ...

    return tool("mine", "")(plan)._parse(ToolCall("1", "mine", json.dumps(given)))


def test_a_plugins_own_way_with_extra_arguments_holds():
    assert parse(Lenient, file="f") == Lenient()
    assert parse(Renaming, file="f").path == "f"
    with pytest.raises(ToolError, match='no argument "file"'):
        parse(Plain, file="f")


def after_a_save(project, reply):
    def answer(request):
        plant(project, {"f": "one\nmine\n"})
        return reply

    return answer


@pytest.mark.parametrize(
    ("dialect", "look", "write", "look_again"),
    [
        ("pi", bash("cat f"), WRITE, READ),
        ("pi", call("grep", pattern="one"), WRITE, bash("cat -n f")),
        ("pi", call("ls"), WRITE, READ),
        ("pi", READ, WRITE, bash("cat f")),
        ("codex", call("exec_command", cmd="cat f"), ADD, call("exec_command", cmd="sed -n 1,200p f")),
        ("codex", call("exec_command", cmd="cat f"), MOVE, call("exec_command", cmd="cat f")),
    ],
)
async def test_write_waits_until_the_model_has_seen_the_users_save(project, dialect, look, write, look_again):
    plant(project, {"f": "one\n", "g": "g\n"})
    bench = await played(project, look, after_a_save(project, write), look_again, write, dialect=dialect)
    assert "nothing was written" in bench.results[1]
    assert "mine" in bench.results[2]
    assert (project / "f").read_text() == "rewritten\n"


@pytest.mark.parametrize("between", [edit("f", ("one", "two")), bash("wc f"), bash("sed -i.bak s/one/two/ ./f")])
async def test_a_call_that_does_not_show_the_users_save_does_not_clear_the_way(project, between):
    plant(project, {"f": "one\n"})
    await played(project, call("ls"), after_a_save(project, between), WRITE)
    assert "mine" in (project / "f").read_text()


async def test_a_save_during_the_review_of_a_command_is_not_that_commands_work(project):
    plant(project, {"f": "one\n"})

    async def save(proposal):
        plant(project, {"f": "mine\n"})
        await (await asyncio.create_subprocess_exec("sleep", "0.02")).wait()  # files are stamped in ticks
        return yes(proposal)

    async with assistant(project, bash("touch g"), WRITE, answers=[save, yes]) as bench:
        await bench.say()
    assert (project / "f").read_text() == "mine\n"


@pytest.mark.parametrize(
    "before",
    [
        [bash("sh change.sh")],
        [bash("touch f"), bash("sed -i.bak s/one/two/ f")],
        [bash("echo '?' > .gitignore"), bash("sh change.sh")],
        [edit("f", ("one", "two"))],
        [READ, bash("sed -i.bak s/one/two/ f")],
        [READ, bash("sh change.sh --format")],
    ],
)
async def test_the_models_own_change_is_not_in_the_way_of_a_write(project, before):
    plant(project, {"f": "one\n", "change.sh": "echo two > f\n"})
    await played(project, *before, WRITE)
    assert (project / "f").read_text() == "rewritten\n"


async def test_a_save_during_a_test_run_survives_in_a_file_that_the_model_saw_through_a_command(project):
    plant(project, {"notes": "one\n", "t.sh": "echo mine >> notes\n"})
    await played(project, bash("cat notes"), bash("sh t.sh"), call("write", path="notes", content="rewritten\n"))
    assert (project / "notes").read_text() == "one\nmine\n"


async def test_a_command_does_not_hide_a_save_in_a_file_that_was_read(project):
    plant(project, {"f": "one\n"})
    await played(project, READ, after_a_save(project, bash("sed -i.bak s/one/two/ f")), WRITE)
    assert (project / "f").read_text() == "two\nmine\n"
