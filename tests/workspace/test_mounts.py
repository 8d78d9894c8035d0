"""A draft's files under the project's own paths, with no gate behind them."""

import os
from pathlib import Path

import pytest

from rig.reads import Policy
from smith_tui.model.changes import ChangeSet, FileChange, FileState
from smith_tui.model.errors import SmithError, ToolError
from smith_tui.workspace.draft_writing import write_draft
from smith_tui.workspace.mounts import Mount, Mounts
from smith_tui.workspace.search.content import Query
from smith_tui.workspace.view import FileView


@pytest.fixture
def places(tmp_path):
    project, draft, system, private = (tmp_path / name for name in ("project", "draft", "tmp", "private"))
    for folder in (project, draft, system, private):
        folder.mkdir()
    (project / "f").write_text("real\n")
    (draft / "f").write_text("drafted\n")
    mounts = Mounts(Mount(project, draft, draft), Mount(system, private, system))
    return project, draft, mounts, FileView(project, Policy(), mounts=mounts)


async def test_every_way_to_name_a_file_leads_to_the_draft(places, tmp_path):
    project, draft, _, files = places
    (draft / "absolute").symlink_to(project / "f")
    (draft / "own").symlink_to(draft / "f")
    (draft / "round").symlink_to("../project/f")
    (tmp_path / "from_outside").symlink_to(project)
    for name in ("f", project / "f", draft / "f", "absolute", "own", "round", "../project/f", "../from_outside/f"):
        file = await files.open(str(name))
        assert (file.path, file.text, (await files.read(str(name))).text) == (project / "f", "drafted\n", "drafted\n")


async def test_a_link_out_of_the_draft_leads_out_of_it(places, tmp_path):
    _, draft, mounts, files = places
    (tmp_path / "outside").write_text("x\n")
    (draft / "link").symlink_to(tmp_path / "outside")
    file = await files.open("link")
    assert file.path == tmp_path / "outside"
    assert mounts.covering(file.path) is None


async def test_searches_see_the_draft_and_its_ignore_file_from_any_folder(places):
    project, draft, _, files = places
    (draft / ".gitignore").write_text("hidden\n")
    (draft / "hidden").write_text("drafted\n")
    found = await files.grep(Query("drafted|real"))
    assert (found.root, [(line.path, line.text) for line in found.items]) == (project, [("f", "drafted")])
    above = await files.grep(Query("drafted|real", glob="project/*"), "..")
    assert [(line.path, line.text) for line in above.items] == [("project/f", "drafted")]
    assert (await files.find("*")).items == (".gitignore", "f")
    assert (await files.ls()).items == (".gitignore", "f", "hidden")


async def test_an_error_names_the_projects_path(places):
    project, draft, _, files = places
    (draft / "blob").write_bytes(b"\0\1\2\xff" * 9)
    with pytest.raises(ToolError, match=f"^{project}/blob is a binary file"):
        await files.read("blob")


async def test_temporary_files_are_the_drafts_unless_only_the_system_has_them(places):
    _, _, mounts, files = places
    system, private = mounts.temporary.path, mounts.temporary.on_disk
    (system / "screenshot").write_text("the user's\n")
    (private / "log").write_text("a command's\n")
    assert (await files.read(f"{system}/screenshot")).text == "the user's\n"
    assert (await files.read(f"{system}/log")).text == "a command's\n"
    assert (mounts.covering(system / "screenshot"), mounts.covering(system / "new")) == (None, mounts.temporary)


async def test_new_moved_and_deleted_files_are_written_in_the_draft_alone(places):
    project, draft, mounts, files = places
    old = await files.open("f")
    gone = old.delete()
    new = await files.after(gone).open("f/deep/g", missing_ok=True)
    write_draft(ChangeSet.of(gone, new.with_text("new\n")), mounts)
    assert (os.listdir(draft), (draft / "f/deep/g").read_text()) == (["f"], "new\n")
    assert (project / "f").read_text() == "real\n"


@pytest.mark.parametrize("name", ["link/new", "../outside/new", "/new"])
def test_a_change_cannot_leave_the_draft(places, tmp_path, name):
    project, draft, mounts, _ = places
    (tmp_path / "outside").mkdir()
    (draft / "link").symlink_to(tmp_path / "outside")
    path = tmp_path / "outside/new" if name == "/new" else project / name
    with pytest.raises(SmithError, match="nothing was written"):
        write_draft(ChangeSet.of(FileChange(path, None, FileState(b"x"))), mounts)
    assert not os.listdir(tmp_path / "outside")
    assert sorted(os.listdir(draft)) == ["f", "link"]


def test_a_link_that_appears_after_the_check_is_not_followed(places, tmp_path, monkeypatch):
    project, draft, mounts, _ = places
    (tmp_path / "outside").mkdir()
    monkeypatch.setattr(os, "fsync", lambda _: (draft / "sub").symlink_to(tmp_path / "outside"))
    with pytest.raises(SmithError, match="Cannot write"):
        write_draft(ChangeSet.of(FileChange(project / "sub/new", None, FileState(b"x"))), mounts)
    assert not os.listdir(tmp_path / "outside")


def test_commands_of_a_copy_give_and_print_the_projects_path():
    mounts = Mounts(Mount(Path("/p/shop"), Path("/data/copy"), Path("/data/copy")))
    others = "/p/shop2 /p/shop.git /x/p/shop"
    assert (
        mounts.for_commands(f"cd /p/shop && ls '/p/shop/a' {others}") == f"cd /data/copy && ls '/data/copy/a' {others}"
    )
    assert mounts.in_own_words('File "/data/copy/a.py" in /data/copy.') == 'File "/p/shop/a.py" in /p/shop.'
