import pytest

from rig.reads import Policy, view
from rig.trees import plant
from smith_tui.model.errors import ToolError
from smith_tui.workspace.disk import MAX_BYTES
from smith_tui.workspace.search.content import Query
from smith_tui.workspace.view import FileView

LOOKS = {
    "open": lambda files, path: files.open(path),
    "read": lambda files, path: files.read(path),
    "grep": lambda files, path: files.grep(Query("a"), path),
}


def test_tilde_and_at_sign_are_understood_unless_a_file_has_that_name(project, home):
    plant(project, {"a": "", "@types/b": "", "types/b": "", "~lock": ""})
    meant = {"~/x": home / "x", "@a": project / "a", "@types/b": project / "@types/b", "~lock": project / "~lock"}
    assert {path: view(project).resolve(path) for path in meant} == meant


def test_dots_after_a_link_lead_where_the_system_would(project, home):
    (home / "deep").mkdir()
    (project / "link").symlink_to(home / "deep")
    assert view(project).resolve("link/../x") == home / "x"


@pytest.mark.parametrize("look", LOOKS)
async def test_every_look_asks_the_policy_and_no_link_gets_round_a_deny_rule(project, look):
    plant(project, {"secret": "a"})
    (project / "link").symlink_to("secret")
    policy = Policy("secret")
    with pytest.raises(ToolError, match="deny rule"):
        await LOOKS[look](FileView(project, policy), "link")
    assert policy.asked == [project / "link"]


async def test_pending_changes_are_found_as_if_made(project):
    plant(project, {"old": "a"})
    files = view(project)
    files = files.after(*(await files.open("old")).move(await files.open("dir/new", missing_ok=True)))
    assert (await files.open("dir/new")).text == "a"
    assert (await files.open("old/below", missing_ok=True)).state is None
    for path, words in {"old": "does not exist", "dir": "is a folder", "dir/new/x": "is a file"}.items():
        with pytest.raises(ToolError, match=words):
            await files.open(path)


async def test_deleting_a_link_leaves_its_target(project):
    plant(project, {"target": "a"})
    (project / "link").symlink_to("target")
    assert (await view(project).open("link")).delete().path == project / "link"


async def test_file_past_the_size_limit_is_refused_for_changes(project):
    with open(project / "huge", "wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(ToolError, match="over 64 MB"):
        await view(project).open("huge")
