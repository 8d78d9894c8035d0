"""Three-way merges."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from smith_tui.workspace.merge import Merged, merge

TEXTS = st.lists(st.sampled_from([b"a\n", b"b\n", b"c\r\n", b"\n", b"\xe9\n", b"d", b"\x0c"]), max_size=8).map(b"".join)


@given(TEXTS, TEXTS)
def test_change_on_one_side_or_the_same_on_both_comes_through_exactly(base, changed):
    for yours, other in ((base, changed), (changed, base), (changed, changed)):
        assert merge(base, yours, other, "undo") == Merged(changed, 0)


@given(st.lists(st.tuples(st.booleans(), st.booleans()), max_size=12))
def test_no_line_that_either_side_wrote_is_lost(changes):
    base = [f"{number}\n" for number in range(len(changes))]
    yours = [f"mine {line}" if mine else line for line, (mine, _) in zip(base, changes, strict=True)]
    other = [f"other {line}" if theirs else line for line, (_, theirs) in zip(base, changes, strict=True)]
    merged = merge(*("".join(lines).encode() for lines in (base, yours, other)), "undo")
    assert {*yours, *other} - set(base) <= set(merged.data.decode().splitlines(keepends=True))
    assert bool(merged.conflicts) == ((True, True) in changes)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "latin-1", "utf-16", "utf-32"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_encoding_and_line_ends_are_kept(encoding, end):
    def saved(*lines):
        return end.join(lines).encode(encoding)

    assert merge(saved("é", "b"), saved("É", "b"), saved("é", "B"), "undo") == Merged(saved("É", "B"), 0)
    conflict = saved("<<<<<<< yours", "1", "=======", "2", ">>>>>>> undo", "")
    assert merge(saved("é", ""), saved("1", ""), saved("2", ""), "undo") == Merged(conflict, 1)


def test_two_insertions_at_one_place_conflict():
    assert merge(b"a\n", b"a\nmine\n", b"a\nother\n", "undo").conflicts == 1
