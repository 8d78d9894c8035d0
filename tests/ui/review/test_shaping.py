"""What lands is what was shown, without a screen."""

import codecs
import random
from dataclasses import replace

import pytest

from smith_tui.model.decisions import Comment, Document, Proposal
from smith_tui.model.errors import SmithError
from smith_tui.ui.review.state.review import Review, Spot
from smith_tui.ui.review.state.rows import Rows
from ui.review.host import FOLDER, change, changes, rows, state

ENCODINGS = [
    ("utf-8", b"", "né 日本"),
    ("utf-8", codecs.BOM_UTF8, "né"),
    ("utf-16-le", codecs.BOM_UTF16_LE, "né 😀"),
    ("utf-16-be", codecs.BOM_UTF16_BE, "né"),
    ("utf-32-le", codecs.BOM_UTF32_LE, "né"),
    ("latin-1", b"", "né"),
    ("cp932", b"", "これは日本語の文章です"),
]


def review_of(*each, **more):
    return Review.of(changes(*each, **more), FOLDER)


def random_texts(rng, word):
    ends = rng.choice([["\n"], ["\r\n"], ["\n", "\r\n"]])

    def line():
        return rng.choice(
            ["", "}", "\tx \x0c", "a\rb", f"{word} {rng.randrange(99)}", f"v{rng.random()}"]
        ) + rng.choice(ends)

    old = [f"{word}{ends[0]}", *(line() for _ in range(rng.randrange(70)))]
    new = list(old)
    for _ in range(rng.randrange(1, 7)):
        at = rng.randrange(1, len(new) + 1)
        new[at : at + rng.randrange(3)] = [line() for _ in range(rng.randrange(3))]
    return ["".join(lines) + rng.choice(["", "", "last", "final"]) for lines in (old, new)]


def as_shown(page, split):
    """The text that a reader of the whole file's rows expects to land."""
    shown = Rows([page], context=10**6, split=split)
    lines = [row for row in map(shown.__getitem__, range(len(shown))) if row.kind == "line"]
    sides = [("old" if row.hunk in page.dropped else "new", row) for row in lines]
    kept = "".join(page.lines(side)[getattr(row, side)] for side, row in sides if getattr(row, side) is not None)
    return kept if lines else "".join(page.old)


@pytest.mark.parametrize(("encoding", "bom", "word"), ENCODINGS)
def test_any_choice_of_hunks_and_edits_writes_the_bytes_shown(encoding, bom, word):
    rng = random.Random(encoding)
    for _ in range(120):
        old, new = random_texts(rng, word)
        before, after = (bom + text.encode(encoding) for text in (old, new))
        review = review_of(change(before, after))
        for step in range(rng.randrange(6)):
            page = review.pages[0]
            if not (hunks := [index for index, hunk in enumerate(page.hunks) if hunk]):
                break
            hunk, typed = rng.choice(hunks), f"typed {step}"
            match rng.randrange(5):
                case 0:
                    review = review.edit(0, hunk, rng.choice([typed, f"{typed}\n{review.text(0, hunk)}"]))
                    assert typed in "".join(review.pages[0].kept_lines())
                case 1:
                    review = review.edit(0, None, f"{typed}\n{review.text(0)}")
                    assert review.pages[0].kept_lines()[1:] == page.kept_lines()
                case 2:
                    review = review.edit(0, hunk, "")
                case _:
                    review = review.toggle(0, hunk)
        kept = review.approval().approved
        written = kept.changes[0].after.data if kept else before
        assert written == bom + as_shown(review.pages[0], split=rng.random() < 0.5).encode(encoding)


def test_every_line_is_found_on_its_own_row():
    rng = random.Random(1)
    for _ in range(60):
        pages = review_of(*(change(*random_texts(rng, "w"), name) for name in "ab")).pages
        shown = Rows(pages, context=rng.choice([0, 1, 3, 100]), split=rng.random() < 0.5)
        for index in range(len(shown)):
            assert all(shown.nearest(spot) == index for spot in shown[index].spots)


def test_dropped_hunk_keeps_its_old_lines():
    review = review_of(change(rows(40), rows(40, r2="A", r39="Z"))).toggle(0, 1)
    assert review.kept().changes[0].after.data.decode() == rows(40, r2="A")
    assert review.toggle(0, 0).kept() is None


def test_invalid_bytes_outside_an_edit_stay():
    before = "é é é\n".encode() + b"\xff\n" + rows(9).encode()
    review = review_of(change(before, before + b"new\n"))
    assert review.edit(0, None, review.text(0) + "mine\n").kept().changes[0].after.data == before + b"new\nmine\n"


def test_typed_lines_end_as_their_neighbours_do():
    decision = review_of(change("a\r\nb\r\n", "a\r\nB\r\n")).edit(0, 0, "one\ntwo").approval()
    assert decision.approved.changes[0].after.data == b"a\r\none\r\ntwo\r\n"
    assert decision.edited == {FOLDER / "f.py"}


def test_text_that_the_encoding_cannot_hold_is_refused():
    with pytest.raises(SmithError, match="cannot hold '日'"):
        review_of(change(b"caf\xe9\na\n", b"caf\xe9\nb\n")).edit(0, 0, "日")


def test_an_edit_of_an_ascii_file_follows_its_declared_encoding():
    kept = review_of(change("# coding: latin-1\na\n", "# coding: latin-1\nb\n")).edit(0, 0, "é").kept()
    assert kept.changes[0].after.data == b"# coding: latin-1\n\xe9\n"


def test_mode_and_lines_are_dropped_apart():
    review = review_of(change("a\n", state("b\n", mode=0o755)))
    assert review.toggle(0, 0).kept().changes[0].after == state("b\n")
    assert review.toggle(0, 1).kept().changes[0].after == state("a\n", mode=0o755)


def test_a_move_and_its_lines_are_dropped_apart():
    review = review_of(change("a\n", None, "from"), change(None, "b\n", "to", moved_from=FOLDER / "from"))
    assert review.toggle(0, 0).kept().changes == (change("a\n", "b\n", "from"),)
    assert [each.after for each in review.toggle(0, 1).kept().changes] == [None, state("a\n")]


def test_comment_is_numbered_as_the_file_will_be():
    review = review_of(change(rows(40), rows(40, r2="A\nB\nC", r39="Z"))).comment(Spot(0, "new", 40), "why?")
    assert review.toggle(0, 0).approval().comments == (Comment("why?", FOLDER / "f.py", 39, "new", "Z"),)


def test_edited_document_keeps_its_line_ends_and_its_comments_follow():
    review = Review.of(Proposal(Document("# Plan\r\nstep\r\n")), FOLDER).comment(Spot(0, "new", 1), "first")
    decision = review.edit(0, None, "# Plan\nthink\nstep\n").approval()
    assert decision.approved == Document("# Plan\r\nthink\r\nstep\r\n")
    assert decision.comments == (Comment("first", None, 3, "new", "step"),)


def test_readable_view_lands_whole_or_not_at_all():
    proposal = changes(change(rows(40), rows(40, r2="A", r39="Z")))
    review = Review.of(replace(proposal, views={FOLDER / "f.py": (rows(30), rows(30, r1="x", r30="y"))}), FOLDER)
    assert review.kept() == proposal.subject
    assert review.toggle(0, 1).kept() is None
    assert review.toggle(0, 1).switch_view(0).kept() is None
    in_part = review.switch_view(0).toggle(0, 1)
    assert in_part.kept().changes[0].after.data.decode() == rows(40, r2="A")
    with pytest.raises(SmithError, match="only its bytes"):
        in_part.switch_view(0)


def test_view_that_shows_no_change_is_not_used():
    assert not review_of(change("a\n", "b\n"), views={FOLDER / "f.py": ("same", "same")}).pages[0].is_view
