"""Edits keep every untouched byte, in any encoding and style of line ends."""

import asyncio
import codecs

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from rig.reads import opened, view
from smith_tui.model.errors import ToolError
from smith_tui.workspace.text import decode, is_binary

SAVED_AS = [
    ("utf-8", b"", "é語😀\u2028\x85"),
    ("utf-8", codecs.BOM_UTF8, "é語😀"),
    ("utf-16-le", codecs.BOM_UTF16_LE, "é語😀\u0a0d"),
    ("utf-16-be", codecs.BOM_UTF16_BE, "é語😀\u0d0a"),
    ("utf-32-le", codecs.BOM_UTF32_LE, "é語😀"),
    ("latin-1", b"", "éñ"),
    ("cp1251", b"", "яю"),
    ("cp932", b"", "表ソ"),
    ("gb18030", b"", "语言"),
]
ENDINGS = st.sampled_from(["\n", "\r\n", "\r"])
FRAGMENTS = [b"a", b" ", b"\n", b"\r\n", b"\r", b"\xff", b"\xe9", b"\xe2\x82", b"\x87\x90", b"\x81", "é€語".encode()]
STARTS = [b"", codecs.BOM_UTF8, b"# coding: cp932\n", b"# coding: utf-8\n", b"# coding: cp1252\n", b"# coding: big5\n"]
JUNK = st.builds(
    bytes.__add__, st.sampled_from(STARTS), st.lists(st.sampled_from(FRAGMENTS), max_size=25).map(b"".join)
)


@pytest.mark.parametrize(("encoding", "bom", "letters"), SAVED_AS)
@settings(max_examples=25)
@given(data=st.data())
def test_edit_of_known_text_gives_exactly_the_expected_bytes(project, encoding, bom, letters, data):
    words = st.text("a \t\x0c" + letters, min_size=1, max_size=5)
    lines = st.lists(st.builds(str.__add__, words, ENDINGS), max_size=4).map("".join)
    before, after, ending = f"# coding: {encoding}\n{data.draw(lines)}", data.draw(lines), data.draw(ENDINGS)
    old, new = (
        f"<{mark}" + "\n".join(data.draw(st.lists(words, min_size=1, max_size=3))) + f"{mark}>\n" for mark in "12"
    )

    def saved(middle):
        return bom + (before + middle.replace("\n", ending) + after).encode(encoding)

    assert opened(project, saved(old)).replace((old, new)).after.data == saved(new)


@settings(max_examples=150)
@given(JUNK, JUNK)
def test_bytes_around_an_edit_stay_even_if_they_are_no_valid_text(project, before, after):
    file = opened(project, before + b"  OLD " + after)
    assert file.replace(("OLD", "NEWER")).after.data == before + b"  NEWER " + after


@settings(max_examples=150)
@given(JUNK)
def test_read_shows_the_very_text_that_edit_matches_and_writing_it_back_changes_nothing(project, data):
    file = opened(project, data)
    shown = asyncio.run(view(project).read("file")).text
    assert shown == file.text
    assert file.with_text(shown).after.data == data


@settings(max_examples=150)
@given(st.lists(st.tuples(st.sampled_from("abc"), ENDINGS), max_size=8), st.text("abx\n", max_size=12))
def test_rewritten_file_of_mixed_line_ends_reads_as_the_new_text(project, lines, new):
    file = opened(project, "".join(map("".join, lines)).encode())
    assert opened(project, file.with_text(new).after.data).text == new


@settings(max_examples=150)
@given(st.text("ab\r\n", max_size=12), st.text("ab\n", min_size=1, max_size=4), st.text("x\n", max_size=3))
def test_edit_either_refuses_or_reads_as_that_replacement(project, text, old, new):
    file = opened(project, text.encode())
    if sum(file.text.startswith(old, start) for start in range(len(text))) == 1:
        assert opened(project, file.replace((old, new)).after.data).text == file.text.replace(old, new)
    else:
        with pytest.raises(ToolError, match=r"not found|ambiguous"):
            file.replace((old, new))


@settings(max_examples=150)
@given(st.text("aB \t\n'“\u00a0é", max_size=30), st.text('aB \t\n"\u200b', min_size=1, max_size=12))
def test_every_miss_is_explained(project, text, old):
    assume(old not in text)
    with pytest.raises(ToolError, match=r"nearest text is at line|Nothing in the file is close"):
        opened(project, text.encode()).replace((old, "x"))


@settings(max_examples=150)
@given(st.sampled_from([*STARTS, codecs.BOM_UTF16_LE, codecs.BOM_UTF32_BE]), st.binary(max_size=40))
def test_any_bytes_decode_and_encode_to_themselves(start, data):
    assume(not is_binary(start + data))
    decoded = decode(start + data)
    assert decoded.encode(decoded.text) == start + data
