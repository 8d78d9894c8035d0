"""Every example under docs/ is run."""

import subprocess
import sys
from pathlib import Path

from rig.assistant import assistant, played, until, yes
from rig.scripted_model import Reply, ScriptedModel
from rig.smith import COMMAND, bash, call, said, script, tool_names

EXAMPLES = Path(__file__).parents[1] / "docs/examples"


def example(name):
    return str(EXAMPLES / f"{name}.py")


def test_each_example_has_a_test_and_is_in_the_manual():
    tests, manual = Path(__file__).read_text(), (EXAMPLES.parent / "plugin-api.md").read_text()
    assert [path.name for path in EXAMPLES.glob("*.py") if f"def test_{path.stem}(" not in tests] == []
    assert [path.name for path in EXAMPLES.glob("*.py") if path.name not in manual] == []


async def test_word_count(smith, project):
    smith.write({"f": "a b c"})
    assert (await played(project, call("word_count", path="f"), plugins=[example("word_count")])).results == ["3 words"]


async def test_move_file(smith, project):
    smith.write({"a": "x"})
    move = call("move_file", source="a", target="b")
    async with assistant(project, move, plugins=[example("move_file")], answers=[yes, yes]) as bench:
        await bench.say()
        assert smith.tree() == {"b": b"x"}
        await bench.assistant.restorer.undo()
    assert smith.tree() == {"a": b"x"}


async def test_wait_for_file(project):
    wait = call("wait_for_file", path="never")
    async with assistant(project, wait, plugins=[example("wait_for_file")], answers=[yes]) as bench:
        await bench.assistant.say("go")
        await until(lambda: bench.of("call_output"))
        bench.agent.stop()
        await bench.agent.idle()
    assert bench.of("call_ended")[0].status == "stopped"


def test_house_rules(smith):
    calls = call("write", path="generated/a", content=""), bash("touch deploy"), bash("echo $CI")
    run = smith.ok(*calls, flags=["--plugin", example("house_rules")])
    assert "Never edit" in said(run.requests[0])
    assert (smith.tree(), run.results[2]) == ({}, "1\n")


async def test_redact(project):
    bench = await played(project, bash("printf AKIA%016d 7"), plugins=[example("redact")])
    assert bench.results == ["[an access key]"]


def test_pins(smith):
    flags = ["--plugin", example("pins")]
    with smith.screen(prompt="/pin first note", flags=flags) as screen:
        screen.see("Pinned", "first note")
        screen.press("\x1bOQ")
        screen.see("What should be pinned?")
        screen.submit("[b]second")
        screen.see_no("What should be pinned?")
        screen.submit("go")
        screen.see("FINIS")
    assert "[b]second" in said(screen.requests[0])
    with smith.screen(prompt=None, flags=[*flags, "-c"]) as screen:
        screen.see("Pinned", "[b]second")


def test_gateway(smith):
    smith.env["GATEWAY_KEY"] = "its-key"
    with ScriptedModel(script([])) as model:
        smith.configure(f'plugins = ["{example("gateway")}"]\n[plugin.gateway]\nurl = "{model.url}"\n')
        assert smith.command(COMMAND, "--provider", "gateway", "-p", "go").stdout == "FINIS\n"
    assert (model.requests[0].headers["x-team"], model.requests[0].headers["x-api-key"]) == ("search", "its-key")


def test_parrot(smith):
    smith.write({"f": ""})
    run = smith.command(COMMAND, "--plugin", example("parrot"), "--provider", "parrot", "-p", "look")
    assert run.stdout == "I heard: f\n"


async def test_shell_only(project):
    bench = await played(project, call("sh", input="echo hi"), plugins=[example("shell_only")], dialect="shell")
    assert (tool_names(bench.requests[0]), bench.results) == ({"sh"}, ["hi\n"])


def test_second_opinion(smith):
    run = smith.ok(Reply("too slow"), prompt="/critique the parser", flags=["--plugin", example("second_opinion")])
    assert "A critic says: too slow" in said(run.requests[1])


def test_embedding(smith):
    with ScriptedModel(script([call("ls"), call("write", path="f", content="")])) as model:
        smith.env |= {"SMITH_BASE_URL": model.url, "SMITH_MODEL": "scripted"}
        run = smith.command(sys.executable, example("embedding"), "what is this?")
    assert (run.stdout, run.stderr, smith.tree()) == ("FINIS\n", "ls: done\nwrite: rejected\n", {})


def test_a_built_wheel_works_outside_the_checkout_with_a_plugin_from_another_package(smith, tmp_path):
    site = tmp_path / "site"
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-build-isolation", "--no-index"]
    subprocess.run([*pip, "--target", site, EXAMPLES.parents[1], EXAMPLES / "package"], check=True)
    smith.env["PYTHONPATH"] = str(site)
    assert smith.command(sys.executable, "-c", "import smith_tui; print(smith_tui.__file__)").stdout.startswith(
        str(site)
    )
    with smith.screen(bash("true"), flags=["--theme", "ember"], prompt="/plugins") as screen:
        screen.see("package smith-british")
        screen.submit("go")
        screen.review("y run")
        assert "skipped" not in screen.text
    assert "British spelling" in said(screen.requests[0])
