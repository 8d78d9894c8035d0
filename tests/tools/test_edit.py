import codecs
import json
import os

import pytest

from rig.reads import not_root
from rig.smith import edit, together
from rig.trees import plant
from smith_tui.model.errors import SmithError

JAPANESE = "# 設定を読み込んでから、画面を表示します。これは日本語のコメントです。\n"
RUSSIAN = "# Сначала читаем настройки, а затем показываем главное окно программы.\n"


def edits(*pairs):
    return [{"oldText": old, "newText": new} for old, new in pairs]


@pytest.mark.parametrize(
    ("before", "old", "new", "after"),
    [
        (b"a\nb\r\nc\r\nd\n", "b\nc", "B\nx\nC", b"a\nB\r\nx\r\nC\r\nd\n"),
        (b"a\r\nb\nc\r\nd\n", "a\nb\nc\n", "A\nb\nC\n", b"A\r\nb\nC\r\nd\n"),
        (b"a\nb\n", "a\r\nb", "a\r\nx\r\nb", b"a\nx\nb\n"),
        (b"a\rb\r", "a\nb", "a\nx\nb", b"a\rx\rb\r"),
        (b"a\r\nb", "b", "b\nc", b"a\r\nb\r\nc"),
        (b"a\r\nb\r\n", "\nb", "", b"a\r\n"),
        (codecs.BOM_UTF8 + b"a\n", "a", "b", codecs.BOM_UTF8 + b"b\n"),
        (b"caf\xe9\na\n", "\na", "\nb", b"caf\xe9\nb\n"),
        (b"caf\xe9\n", "café", "thé", b"th\xe9\n"),
        (b"\x93hi\x94 5\n", "5", "5€", b"\x93hi\x94 5\x80\n"),
        (b"# coding: koi8-r\nx\n", "x", "я", b"# coding: koi8-r\n\xd1\n"),
        ("é ü ".encode() + b"\xff x\n", "\ufffd x", "\ufffd y", "é ü ".encode() + b"\xff y\n"),
        ("a\r\nb\r\n".encode("utf-16"), "a\n", "😀\n\n", "😀\r\n\r\nb\r\n".encode("utf-16")),
        ((JAPANESE * 3 + "x").encode("cp932"), "x", "終", (JAPANESE * 3 + "終").encode("cp932")),
        ((RUSSIAN * 3 + "x").encode("cp1251"), "x", "я", (RUSSIAN * 3 + "я").encode("cp1251")),
        ("a\u2028b\x0cc\x85\n".encode(), "b", r"\1$&", "a\u2028\\1$&\x0cc\x85\n".encode()),
    ],
)
async def test_only_the_matched_text_changes(use, project, before, old, new, after):
    plant(project, {"f": before})
    await use("edit", path="f", edits=edits((old, new)))
    assert (project / "f").read_bytes() == after


@pytest.mark.parametrize(
    ("line", "old", "difference"),
    [
        ("\treturn total", "    return total", "1 tab in the file, 4 spaces in the old text"),
        ('say("hello")', "say('hello')", "quotes"),
        ("say(“hello”)", 'say("hello")', "quotes"),
        ("ten\u00a0metres", "ten metres", "U+00A0 no-break space"),
        ("zero\u200bwidth", "zerowidth", "U+200B"),
        ("total = 1  ", "total = 1\nlast", "trailing space"),
        ("Total = 1", "total = 1", "upper and lower case"),
        ("total = price * count", "total = price + count", "its text"),
    ],
)
async def test_miss_shows_the_nearest_text_and_names_the_difference(use, project, line, old, difference):
    plant(project, {"f": f"first\nsecond\n{line}\nlast\n"})
    error = await use.refusal("edit", path="f", edits=edits((old, "x")))
    assert f"at line 3:\n{line}" in error
    assert difference in error


@pytest.mark.parametrize(
    ("before", "pairs", "words"),
    [
        ("aaa", [("aa", "b")], "occurs 2 times"),
        ("x\ny\nx\n", [("x", "z")], "(line 1, 3)"),
        ("x\n" * 50, [("x", "z")], "more than 10 times"),
        ("abc", [("ab", "1"), ("bc", "2")], "Edits 1 and 2 overlap"),
        ("abc", [("a", "1"), ("1", "2")], "edit 2 was not found"),
        ("abc", [("", "1")], "is empty"),
        ("abc", [], "no edits"),
        ("abc", [("b", "b")], "same as the old"),
        ("", [("a", "b")], "Nothing in the file is close"),
        ("total = new_name\n", [("total = old", "total = new_name")], "already at line 1"),
        (b"caf\xe9", [("caf", "→")], "cannot hold '→' (U+2192)"),
        (b"# coding: shift_jis\nx", [("x", "¥")], "cannot hold '¥'"),
        (b"a\0b", [("a", "c")], "binary"),
        ("é ü ".encode() + b"\xff x", [("\ufffd x", "y \ufffd\ufffd")], "would destroy it"),
    ],
)
async def test_any_doubt_is_a_refusal(use, project, before, pairs, words):
    plant(project, {"f": before})
    assert words in await use.refusal("edit", path="f", edits=edits(*pairs))


async def test_edits_all_match_against_the_original(use, project):
    plant(project, {"f": "one two"})
    assert await use("edit", path="f", edits=edits(("two", "one"), ("one", "two"))) == "Replaced 2 blocks in f."
    assert (project / "f").read_text() == "two one"


@pytest.mark.parametrize(
    "arguments", [edits(("a", ""))[0], {"edits": edits(("a", ""))[0]}, {"edits": json.dumps(edits(("a", "")))}]
)
async def test_other_shapes_of_arguments_are_understood(use, project, arguments):
    plant(project, {"f": "ab"})
    await use("edit", path="f", **arguments)
    assert (project / "f").read_text() == "b"


@pytest.mark.parametrize("arguments", [{"oldText": "a"}, {"oldText": "a", "newText": None}, {"edits": '[{"oldText'}])
async def test_half_an_edit_is_never_a_deletion(use, project, arguments):
    plant(project, {"f": "ab"})
    assert "Invalid arguments" in await use.refusal("edit", path="f", **arguments)


async def test_mode_and_links_stay(use, project):
    plant(project, {"script": "a"})
    (project / "script").chmod(0o755)
    (project / "soft").symlink_to("script")
    os.link(project / "script", project / "hard")
    await use("edit", path="soft", edits=edits(("a", "b")))
    assert (project / "soft").is_symlink()
    assert (project / "hard").read_text() == "b"
    assert (project / "script").stat().st_mode & 0o777 == 0o755


@not_root
async def test_read_only_file_is_not_changed(use, project):
    plant(project, {"f": "a"})
    (project / "f").chmod(0o444)
    with pytest.raises(SmithError, match=r"read-only|ermission"):
        await use("edit", path="f", edits=edits(("a", "b")))
    assert (project / "f").read_text() == "a"


async def test_editorconfig_gives_the_encoding_of_what_is_added(use, project):
    plant(project, {".editorconfig": "[*.{txt,ini}]\ncharset = latin1\n", "sub/a.txt": "x", "sub/a.py": "x"})
    for name in ("sub/a.txt", "sub/a.py"):
        await use("edit", path=name, edits=edits(("x", "é")))
    assert [(project / name).read_bytes() for name in ("sub/a.txt", "sub/a.py")] == [b"\xe9", "é".encode()]


async def test_guessed_encoding_is_told(use, project):
    plant(project, {"f": b"caf\xe9"})
    assert "latin-1 (a guess)" in await use("edit", path="f", edits=edits(("c", "C")))


def test_second_edit_in_a_reply_builds_on_the_first(smith):
    smith.write({"f": "one\r\n"})
    smith.ok(together(edit("f", ("one", "two")), edit("f", ("two\n", "two\nthree\n"))))
    assert smith.read("f") == b"two\r\nthree\r\n"
