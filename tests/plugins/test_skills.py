"""Skills."""

import pytest

from rig.smith import call, said, tool_names

SKILL = "---\nname: release\ndescription: Cutting a release\n---\nTag $ARGUMENTS, then read steps.md.\n"


@pytest.mark.parametrize("place", [".agents", ".claude", ".codex", ".config/smith"])
def test_a_skill_is_listed_loaded_on_demand_and_its_files_are_read_without_asking(smith, place):
    folder = f"{place}/skills/release"
    saved = SKILL.replace("\n", "\r\n").encode("utf-16")
    smith.write({f"{folder}/SKILL.md": saved, f"{folder}/steps.md": "the steps"}, under=smith.home)
    read = call("read", path=f"~/{folder}/steps.md")
    run = smith.ok(call("skill", skill="release", args="v2"), read, call("skill", skill="relase"), mode="ask")
    assert "Cutting a release" in said(run.requests[0])
    assert "Tag" not in said(run.requests[0])
    assert "Tag v2, then" in run.results[0]
    assert run.results[1] == "the steps"
    assert 'Did you mean "release"?' in run.results[2]


def test_a_skill_that_is_only_for_the_user_is_a_command(smith):
    smith.write({".claude/skills/r/SKILL.md": SKILL.replace("name:", "disable-model-invocation: true\nname:")})
    (request,) = smith.ok(prompt="/skill:release v3").requests
    assert "Tag v3" in said(request)
    assert "skill" not in tool_names(request)


def test_a_broken_skill_and_one_that_leads_out_of_the_project_are_named_and_skipped(smith):
    smith.write({"private/SKILL.md": SKILL}, under=smith.home)
    smith.write({".agents/skills/broken/SKILL.md": "---\nname: x\n"})
    (smith.project / ".agents/skills/out").symlink_to(smith.home / "private")
    run = smith.ok()
    assert "never closed" in run.stderr
    assert "leads out of the project" in run.stderr
    assert "Cutting" not in said(run.requests[0])


def test_a_linked_skill_file_does_not_open_the_folder_that_it_lies_in(smith):
    smith.write({"skill.md": SKILL, "private": "mine", ".agents/skills/r/other": ""}, under=smith.home)
    (smith.home / ".agents/skills/r/SKILL.md").symlink_to(smith.home / "skill.md")
    run = smith.ok(call("skill", skill="release"), call("read", path="~/private"), mode="ask")
    assert "Tag" in run.results[0]
    assert "nobody is there to ask" in run.results[1]
