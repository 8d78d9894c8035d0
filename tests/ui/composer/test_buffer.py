import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from smith_tui.ui.composer import graphemes
from smith_tui.ui.composer.buffer import Buffer
from smith_tui.ui.composer.rows import Rows

CHIP = "[Paste #1 · 9 lines]"


@pytest.mark.parametrize(
    ("before", "actions", "after"),
    [
        ("a\nb|c\nd", "line_start", "a\n|bc\nd"),
        ("a\nb|c\nd", "line_end", "a\nbc|\nd"),
        ("src/a_b.py  |", "word_left word_left", "src/|a_b.py  "),
        ("|  cafe\u0301 x", "word_right", "  cafe\u0301| x"),
        ("see src/a.py |", "cut_to_space", "see |"),
        ("one two three|", "cut_to_space cut_to_space line_start yank", "two three|one "),
        ("a|b\nc", "cut_to_end cut_to_end", "a|c"),
        ("a\nb|c", "cut_to_start cut_to_start", "a|c"),
        ("ab|", "cut_to_start cut_to_start yank", "ab|"),
        ("ab|", "delete_left delete_right undo_typing", "ab|"),
        ("|", "delete_left delete_right word_left word_right undo_typing yank", "|"),
        (f"a{CHIP}|b", "delete_left", "a|b"),
        (f"a|{CHIP}b", "delete_right", "a|b"),
        (f"a {CHIP}|", "cut_to_space", "a |"),
        (f"{CHIP}|", "word_left", f"|{CHIP}"),
    ],
)
def test_readline_actions(before, actions, after):
    buffer = Buffer(before.replace("|", ""), chips=[CHIP])
    buffer.cursor = before.index("|")
    for action in actions.split():
        assert buffer.perform(action)
    assert f"{buffer.text[: buffer.cursor]}|{buffer.text[buffer.cursor :]}" == after


@pytest.mark.parametrize("character", ["e\u0301", "👨‍👩‍👧", "👍🏽", "🇺🇦", "❤️", "1️⃣", "\u1112\u1161\u11ab", "कि"])
def test_what_reads_as_one_character_is_deleted_as_one(character):
    buffer = Buffer(character * 3)
    buffer.perform("delete_left")
    buffer.perform("line_start")
    buffer.perform("delete_right")
    assert buffer.text == character


def test_undo_takes_back_a_word_at_a_time():
    buffer = Buffer()
    for character in "one two":
        buffer.type(character)
    buffer.undo()
    assert buffer.text == "one"


@given(st.lists(st.sampled_from([*"ab  \n\t你\x1b\u0301\u200d", "👨‍👩‍👧", "🇺🇦"])).map("".join), st.integers(20, 30))
def test_rows_lose_nothing_and_have_a_cell_for_every_cursor_position(text, width):
    text *= 4
    rows = Rows(text, width)
    assert "".join(text[start:end] for start, end in map(rows.span, range(rows.count))) == text.replace("\n", "")
    for offset in [0, *(end for _, end in graphemes.spans(text))]:
        row, column = rows.row_of(offset), rows.column_of(offset)
        assert rows.offset_at(row, column) == offset
        assert column < width or cell_len(text[offset - 1]) == 0
