import random
import re
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from smith_tui.model.changes import FileChange, FileState
from smith_tui.workspace.diff import Difference, differences, summarize, unified
from smith_tui.workspace.lines import split_lines

PATH = Path("/project/f.txt")
LINES = st.lists(st.sampled_from(["a\n", "b\n", "c\n", "\n", "a\r\n"]), max_size=30)


def check(old, new):
    found = differences(old, new)
    rebuilt, at = [], 0
    for each in found:
        rebuilt += old[at : each.old_start]
        assert len(rebuilt) == each.new_start
        rebuilt += new[each.new_start : each.new_end]
        at = each.old_end
    assert rebuilt + old[at:] == new
    assert all(first.old_end < second.old_start for first, second in pairwise(found))
    return found


def summary(before, after, **options):
    old, new = (FileState(data) if isinstance(data, bytes) else data for data in (before, after))
    return summarize(FileChange(PATH, old, new), **options)


@given(LINES, LINES)
def test_differences_turn_the_old_into_the_new(old, new):
    check(old, new)


@pytest.mark.parametrize("distinct", [2, 50, 10**9])
def test_a_long_file_gets_a_short_diff_with_or_without_unique_lines(distinct):
    chance = random.Random(1)
    old = [f"{chance.randrange(distinct)}\n" for _ in range(30_000)]
    new = old.copy()
    for _ in range(100):
        at = chance.randrange(len(new))
        new[at : at + chance.randrange(3)] = ["changed\n"] * chance.randrange(3)
    assert sum(each.new_end - each.new_start for each in check(old, new)) < 400


def test_items_with_equal_hashes_still_differ():
    assert differences([0, -1, 5, 1], [2, -2, 5, 3]) == [Difference(0, 2, 0, 2), Difference(3, 4, 3, 4)]


def test_an_added_function_is_shown_whole():
    first, second, third = (f"@test\ndef {name}():\n    pass\n\n" for name in "abc")
    new = split_lines(first + second + third)
    [found] = differences(split_lines(first + third), new)
    assert "".join(new[found.new_start : found.new_end]) == second


@given(st.text("a\n\r\f\u2028"))
def test_only_lf_ends_a_line(text):
    assert split_lines(text) == re.findall(r"[^\n]*\n|[^\n]+", text)


def test_a_block_moved_far_in_a_long_file_is_one_removal_and_one_insertion():
    old = [f"{n}\n" for n in range(10_000)]
    assert check(old, old[50:] + old[:50]) == [Difference(0, 50, 0, 0), Difference(10_000, 10_000, 9950, 10_000)]


def test_patch_has_ranges_context_and_the_missing_newline():
    patch = unified(FileState(b"1\n2\n3\n4\n5\n"), FileState(b"1\n2\n3\n4\nfive"), PATH)
    assert patch == "@@ -2,4 +2,4 @@\n 2\n 3\n 4\n-5\n+five\n\\ No newline at end of file\n"


def test_a_cut_patch_says_so_and_the_counts_stay_whole():
    found = summary(None, b"x\n" * 50, max_lines=11)
    assert (found.kind, found.added, found.removed) == ("new", 50, 0)
    assert found.patch == "@@ -0,0 +1,50 @@\n" + "+x\n" * 10 + "\\ 40 more lines\n"


def test_a_huge_line_is_cut_in_the_patch():
    assert len(summary(b"", b"x" * 10**6).patch) < 2000


def test_utf16_is_compared_as_text():
    assert summary("a\nb\n".encode("utf-16"), "a\né\n".encode("utf-16")).patch.endswith(" a\n-b\n+é\n")


@pytest.mark.parametrize(
    ("before", "after", "kind"),
    [
        (b"a\n", None, "deleted"),
        (b"a\n", b"b\n", "modified"),
        (b"\0\1\2", b"\0\1\3", "binary"),
        (b"a\n", FileState(b"a\n", 0o755), "mode"),
        (None, FileState(b"target", is_link=True), "link"),
    ],
)
def test_kinds(before, after, kind):
    assert summary(before, after).kind == kind


@pytest.mark.parametrize("above", ["", "an added line\n"])
def test_patch_keeps_each_changed_part_of_a_long_line(above):
    words = [f"w{n}" for n in range(3000)]
    old = " ".join(words) + "\n"
    new = old.replace("w700 ", "EARLY ").replace("w1500 ", "w1500 INSERTED ").replace("w2999", "LATE")
    _, removed, *_, added = unified(FileState(old.encode()), FileState((above + new).encode()), PATH).splitlines()
    assert re.fullmatch("-….* w700 .*….* w1500 w1501 .*….* w2999", removed)
    assert re.fullmatch(r"\+….* EARLY .*….* w1500 INSERTED w1501 .*….* LATE", added)
    assert len(added) < 1000
