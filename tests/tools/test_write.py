import codecs
import os

import pytest

from rig.trees import plant, tree


async def test_planning_touches_nothing(use, project):
    plant(project, {"f": "a"})
    before = tree(project)
    await use.plan("write", path="new/deep/g", content="b")
    await use.plan("edit", path="f", oldText="a", newText="b")
    await use.plan("bash", command="rm f")
    assert (tree(project), os.listdir(project)) == (before, ["f"])


async def test_new_file_gets_its_folders_and_exactly_the_text(use, project):
    assert await use("write", path="a/b/c", content="é\r\n2\n3") == "Created a/b/c."
    assert (project / "a/b/c").read_bytes() == "é\r\n2\n3".encode()


@pytest.mark.parametrize(
    ("before", "content", "after"),
    [
        (b"a\r\n", "b\nc\n", b"b\r\nc\r\n"),
        (b"a\r\nb\nc\r\n", "a\nb\nC\n", b"a\r\nb\nC\r\n"),
        (codecs.BOM_UTF8 + b"a", "\ufeffb", codecs.BOM_UTF8 + b"b"),
        ("a".encode("utf-16"), "b", "b".encode("utf-16")),
        (b"\xe9", "à", b"\xe0"),
        (b"\0\1", "text", b"text"),
        (b"a", "", b""),
    ],
)
async def test_overwritten_file_keeps_its_style(use, project, before, content, after):
    plant(project, {"f": before})
    await use("write", path="f", content=content)
    assert (project / "f").read_bytes() == after


async def test_line_ends_that_the_model_spells_out_are_meant(use, project):
    plant(project, {"run.bat": "a\nb\n"})
    await use("write", path="run.bat", content="a\r\nb\r\n")
    assert (project / "run.bat").read_bytes() == b"a\r\nb\r\n"


async def test_same_text_changes_nothing_and_says_so(use, project):
    plant(project, {"f": "a\r\n"})
    assert "already has this content" in await use("write", path="f", content="a\r\n")
    assert "line ends" in await use("write", path="f", content="a\n")


async def test_what_the_user_saved_since_the_read_is_not_overwritten(use, project):
    plant(project, {"f": "old"})
    await use("read", path="f")
    plant(project, {"f": "the user's"})
    assert "Read it again" in await use.refusal("write", path="f", content="new")
    await use("read", path="f")
    assert await use("write", path="f", content="new") == "Wrote f."


async def test_dangling_link_gets_its_target(use, project):
    (project / "link").symlink_to("target")
    await use("write", path="link", content="a")
    assert (project / "link").is_symlink()
    assert (project / "target").read_text() == "a"


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("folder", "is a folder"),
        ("new/", "names a folder"),
        ("", "names a folder"),
        ("file/below", "file is a file, not a folder"),
        ("pipe", "named pipe"),
        ("loop", "loop of links"),
        ("a\0b", "not a valid path"),
        ("n" * 300, "too long"),
    ],
)
async def test_impossible_path_is_explained(use, project, path, words):
    plant(project, {"folder/a": "", "file": ""})
    os.mkfifo(project / "pipe")
    (project / "loop").symlink_to("loop")
    assert words in await use.refusal("write", path=path, content="a")
