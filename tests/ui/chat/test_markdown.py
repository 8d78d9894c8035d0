import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rig.chat import FOLDER, THEME, drawn, laid_out, replied, strips
from smith_tui.model.events import TextDelta
from smith_tui.ui.chat.blocks import Page
from smith_tui.ui.chat.markdown.document import Document


def shown(markdown, width=60):
    return drawn(replied(markdown), width=width)


def style_of(markdown, text):
    return next(s.style for strip in strips(laid_out(replied(markdown))) for s in strip if s.text.strip() == text)


def test_marks_become_styles():
    markdown = "# Title\n**bold** *slanted* ~~gone~~ `code`"
    assert shown(markdown) == ["Title", "", "bold slanted gone code"]
    assert style_of(markdown, "Title").color == THEME.style("heading").color
    assert style_of(markdown, "bold").bold
    assert style_of(markdown, "slanted").italic
    assert style_of(markdown, "gone").strike
    assert style_of(markdown, "code").color == THEME.style("code").color


def test_lists_nest_and_hang():
    assert shown("1. one two three\n  - a\n  - [x] b\n  - [ ] c\n1. again\n\n   more\n\nafter", width=12) == [
        *("1. one two", "   three", "   ◦ a", "   ☑ b", "   ☐ c"),
        *("2. again", "", "   more", "", "after"),
    ]


def test_quotes_hold_other_blocks():
    assert shown("> said\n> - a\n> - b\n\n---", width=8) == ["▎ said", "▎", "▎ • a", "▎ • b", "", "────────"]


def test_a_link_shows_its_address_and_cannot_be_clicked():
    markdown = "[docs](https://example.com/ä) <https://example.org> ![plot](a.png)"
    assert shown(markdown, 90) == ["docs (https://example.com/ä) https://example.org [image: plot] (a.png)"]
    assert style_of(markdown, "docs").link is None


@pytest.mark.parametrize("text", ["<div>a</div>", "list[int] [/x] [a=b,", "see __init__.py", "[1]: https://a.b"])
def test_what_only_looks_like_markup_stays_as_written(text):
    assert shown(text) == [text]


def test_control_characters_show_even_as_references():
    assert shown("a\x1b[2J &#x202e; b\rc\n```\n\x1b]0;x\x07\n```") == ["a␛[2J <U+202E> b␍c", "", "▏ ␛]0;x␇"]


def test_a_fence_is_highlighted_in_a_list_too():
    markdown = "- run:\n  ```python\n  def f():\n\n      pass\n  ```\n- next"
    assert shown(markdown) == ["• run:", "  ▏ def f():", "  ▏", "  ▏     pass", "• next"]
    assert style_of(markdown, "def").color == THEME.style("keyword").color


def test_a_long_docstring_does_not_invert_the_colours_after_it():
    markdown = '```python\n"""\n' + "words here\n" * 70 + '"""\nimport os\n```'
    assert style_of(markdown, "import").color == THEME.style("keyword").color


def test_half_a_closing_fence_is_not_shown():
    assert shown("```\ncode\n``") == ["▏ code"]


TABLE = "| Name | Count | Meaning |\n|---|--:|---|\n| a | 1 | the first of all |\n| b | 22 | next |"


def test_a_table_is_aligned():
    assert shown(TABLE) == [
        "Name │ Count │ Meaning",
        "─────┼───────┼─────────────────",
        "a    │     1 │ the first of all",
        "b    │    22 │ next",
    ]


def test_a_wide_table_wraps_its_widest_cells():
    assert shown(TABLE, width=25)[2:4] == ["a    │     1 │ the first", "     │       │ of all"]


def test_a_table_with_no_room_becomes_records():
    assert shown(TABLE, width=20)[:4] == ["Name: a", "Count: 1", "Meaning: the first", "  of all"]


def test_every_row_of_a_long_table_is_in_a_table():
    rows = shown("| n | m |\n|---|---|\n" + "".join(f"| {n} | x |\n" for n in range(200)))
    assert [int(row.split()[0]) for row in rows if row.endswith("│ x")] == list(range(200))


def test_code_blocks_come_back_exactly():
    code = "\n".join(f"line\t{n} " for n in range(500))
    assert Document(f"a\n```go\n{code}\n```\n1. b\n   ````\n   ```\n   ````").code_blocks() == [code, "```"]


def test_crlf_reads_like_lf():
    markdown = f"# a\n\n- b\n```\nc\n```\n{TABLE}\n"
    assert shown(markdown.replace("\n", "\r\n")) == shown(markdown)


PIECES = [
    *("\n", "\n", "\n\n", "\r\n", "  ", "    ", "\t", "word ", "你好", "👩‍💻", "\x1b", "- ", "1. ", "[x] ", "> ", "# "),
    *("```", "```py\n", "~~~", "`", "**", "_", "__", "---", "| a | b |\n", "|-|-|\n", "[a](b)", "![", "x = 1\n" * 30),
    *("\r", "long line " * 450, "| 1 | 2 |\n" * 55, "&#27;", "<b>", "\\", "===", "1) ", "\u202e"),
]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join), st.data(), st.sampled_from([1, 3, 20, 70]))
def test_any_split_of_the_deltas_renders_like_the_whole(text, data, width):
    cuts = sorted(data.draw(st.lists(st.integers(0, len(text)), max_size=10)))
    live = laid_out(width=width)
    for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True):
        live.transcript.apply(TextDelta(text[start:end]))
        strips(live)
    assert strips(live) == strips(laid_out(replied(text), width=width))
    assert all(sum(segment.cell_length for segment in strip) == width + 1 for strip in strips(live))


@pytest.mark.parametrize(
    "text",
    [
        "```python\n" + "x = 1\n" * 5000,
        "- top\n" + "  - item\n" * 500,
        "| a | b |\n|-|-|\n" + "| 1 | 2 |\n" * 2000,
        "> quoted\n" * 2000,
        "word " * 20_000,
    ],
    ids=["fence", "list", "table", "quote", "one line"],
)
def test_a_delta_redoes_only_a_short_tail(text):
    document, known = Document(), set()
    for start in range(0, len(text), 300):
        document.append(text[start : start + 300])
        fresh = [block for block in document.blocks() if block not in known]
        assert sum(len(getattr(block, "source", "")) for block in fresh) < 8500
        assert sum(getattr(block, "source", "").count("\n") for block in fresh) < 110
        known.update(fresh)
    assert document.blocks() == Document(text).blocks()


@pytest.mark.parametrize("text", [">" * 3000, "- " * 1500 + "x", "*a " * 1300, "[" * 3900])
def test_absurd_nesting_does_not_crash(text):
    for block in Document(text).blocks():
        block.lines(Page(5, THEME, FOLDER))
