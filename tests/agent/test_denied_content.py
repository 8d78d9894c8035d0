"""The routes by which a denied, private or outside file could reach the model or an export."""

import json
import logging

import pytest

from rig.assistant import assistant, played, yes
from rig.scripted_model import Reply
from rig.smith import bash, call, said
from rig.trees import plant
from smith_tui.model.changes import FileRecord
from smith_tui.model.events import Landed, Told
from smith_tui.ui.export.html import to_html
from smith_tui.ui.export.markdown import to_markdown

SECRET = "hunter2"
DENY = '[permissions]\ndeny = ["read(.env)"]\n'
MARKDOWN = f"---\ndescription: {SECRET}\nalwaysApply: true\n---\n{SECRET}\n"
FILES = ["AGENTS.md", "CLAUDE.md", ".claude/skills/a/SKILL.md", ".claude/agents/a.md", ".cursor/rules/a.mdc", "notes"]


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    path.symlink_to(target)


async def first_request(project, message="see @notes and @docs/a/SKILL.md"):
    async with assistant(project, mode="auto", dialect="cursor", plugins=["subagents"]) as bench:
        await bench.say(message)
    return said(bench.requests[0]), bench.notices


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("target", ["denied", "outside", "ordinary"])
async def test_link_is_followed_only_to_an_ordinary_file_of_the_project(smith, project, home, name, target):
    smith.configure(DENY)
    path = {"denied": project / ".env", "outside": home / "diary", "ordinary": project / "plain"}[target]
    path.write_text(MARKDOWN)
    link(project / name, path)
    assert (SECRET in (await first_request(project))[0]) == (target == "ordinary")


@pytest.mark.parametrize("name", ["docs", ".claude/skills", ".claude/agents", ".cursor/rules"])
async def test_link_to_a_folder_outside_sends_nothing(project, home, name):
    plant(home / "private", dict.fromkeys(["a/SKILL.md", "a.md", "a.mdc"], MARKDOWN))
    link(project / name, home / "private")
    request, notices = await first_request(project)
    assert SECRET not in request
    assert "out of the project" in notices


async def test_rule_that_the_warning_names_lets_a_link_out(smith, project, home):
    plant(home, {"mine.md": SECRET})
    link(project / "AGENTS.md", home / "mine.md")
    assert "read(~/mine.md)" in (await first_request(project))[1]
    smith.configure('[permissions]\nallow = ["read(~/mine.md)"]')
    assert SECRET in (await first_request(project))[0]


async def test_link_may_lead_elsewhere_in_the_repository(project):
    plant(project, {".git/HEAD": "", "docs/guide.md": "QUINCE"})
    link(project / "api/AGENTS.md", "../docs/guide.md")
    assert "QUINCE" in (await first_request(project / "api"))[0]


async def test_command_file_that_is_denied_is_not_sent(smith, project, home):
    smith.configure(DENY)
    plant(project, {".env": SECRET})
    link(home / ".config/smith/commands/go.md", project / ".env")
    assert SECRET not in (await first_request(project, "/go"))[0]


@pytest.mark.parametrize("target", [".env", "../diary"])
async def test_skill_that_becomes_a_link_after_the_start_is_not_sent(smith, project, target):
    smith.configure(DENY)
    plant(project, {".claude/skills/a/SKILL.md": "---\ndescription: plain\n---\nplain", target: MARKDOWN})
    async with assistant(project, call("skill", skill="a")) as bench:
        link(project / ".claude/skills/a/SKILL.md", project / target)
        await bench.say()
    assert SECRET not in said(bench.requests[1])


async def test_conversation_saved_before_the_rule_is_resumed_and_exported_without_the_file(smith, project):
    plant(project, {".env": f"{SECRET}\n", "plain": "QUINCE\n"})
    replies = call("read", path=".env"), bash("echo more | tee -a .env plain")
    async with assistant(project, *replies, mode="auto") as bench:
        await bench.say("see @.env")
        bench.conversation.emit(Landed((FileRecord(str(project / ".env"), None, None, patch=f"-{SECRET}"),), "undo"))
        bench.conversation.emit(Told(f"The user undid a turn.\n.env\n-{SECRET}"))
    smith.configure(DENY)
    async with assistant(project, resume=bench.conversation.id) as resumed:
        await resumed.say()
    assert SECRET not in said(resumed.requests[0])
    assert "undid a turn" in said(resumed.requests[0])
    for render in (to_markdown, to_html):
        assert SECRET in render(bench.conversation.branch, "", project)
        assert SECRET not in (export := render(resumed.conversation.branch, "", project))
        assert "QUINCE" in export


def test_export_lacks_the_diff_of_a_denied_file_that_a_command_changed(smith, project):
    smith.configure(DENY)
    plant(project, {".env": f"{SECRET}\n", "plain": "QUINCE\n", "run": "echo more | tee -a .env plain"})
    with smith.screen(bash("sh run"), mode="auto") as screen:
        screen.see("FINIS")
        screen.submit("/export out.md")
        screen.see("Exported")
    assert "QUINCE" in (export := (project / "out.md").read_text())
    assert SECRET not in export


async def test_isolated_agent_neither_finds_nor_reports_a_denied_file(smith, project):
    smith.configure(DENY)
    plant(project, {".env": SECRET, "plain": "QUINCE"})
    start = call("agent", description="look", prompt="look", isolated=True)
    bench = await played(project, start, bash("grep -r '' ."), Reply("done"), plugins=["subagents"])
    assert "QUINCE" in said(bench.requests[2])
    assert SECRET not in json.dumps([request.body for request in bench.requests])


@pytest.mark.parametrize(("text", "private"), [("cat .e''nv", True), ("cat .env", False)])
async def test_private_or_denied_output_reaches_no_file_and_no_request(smith, project, home, caplog, text, private):
    smith.configure("" if private else DENY)
    plant(project, {".env": f"{SECRET}\n" * 5000})
    with caplog.at_level(logging.DEBUG, "smith"):
        async with assistant(project) as bench:
            await bench.parts.user_shell.run(text, private, None)
            await bench.say()
    assert SECRET in bench.of("call_ended")[0].result.text
    assert SECRET not in said(bench.requests[0]) + caplog.text
    assert [path for path in home.rglob("*") if path.is_file() and SECRET.encode() in path.read_bytes()] == []


async def test_change_to_a_denied_file_is_refused_before_the_user_can_shape_it(smith, project):
    """Otherwise the model would be sent the difference between its proposal and what landed."""
    smith.configure('[permissions]\ndeny = ["read(./key)"]\n')
    plant(project, {"run": "echo theirs > key"})

    def meanwhile(request):
        plant(project, {"key": f"{SECRET}\n"})
        return Reply("done")

    replies = call("agent", description="run", prompt="run", isolated=True), bash("sh run"), meanwhile
    bench = await played(project, *replies, plugins=["subagents"], mode="ask", answers=[yes, yes])
    assert (bench.proposals, "key did not land" in bench.results[0]) == ([], True)
    assert SECRET not in said(bench.requests[-1])
    assert (project / "key").read_text() == f"{SECRET}\n"
