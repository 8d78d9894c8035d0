"""Typing never answers a review: the focus and the composer, in an app."""

import time

import pytest

from smith_tui.model.actions import Command
from smith_tui.model.decisions import Proposal
from smith_tui.ui.composer.editor import Editor
from smith_tui.ui.review.state.typing_guard import QUIET
from ui.review.host import FOLDER, change, changes, pasted

COMMAND = Proposal(Command("touch made", FOLDER), rules=("bash(touch *)",), rehearsable=True)


async def test_the_focus_comes_only_after_a_quiet_half_second(app):
    asked_at = time.monotonic()
    await app.ask(COMMAND, focus=False)
    await app.shows("? more")
    assert time.monotonic() - asked_at >= QUIET


async def test_a_draft_keeps_the_focus_until_it_is_cleared(app):
    app.send("dra")
    await app.ask(COMMAND, focus=False)
    await app.until(lambda: app.pane._guard.until_quiet(app.composer.last_key_at) < -0.1)
    await app.press("y", " ", "n")
    assert app.composer.text == "dray n"
    assert "? more" not in app.text
    app.composer.clear()
    app.call_later(app.pane.message_changed)
    await app.shows("? more")
    assert not app.asked.is_finished


async def test_a_user_who_leaves_for_the_empty_composer_is_not_pulled_back(app):
    await app.ask(COMMAND)
    app.composer.take("")
    await app.until(lambda: app.pane._guard.until_quiet(app.composer.last_key_at) < 0)
    app.call_later(app.pane.message_changed)
    await app.pilot.pause()
    assert app.focused is app.composer


async def test_the_focus_waits_for_another_text_box_to_close(app):
    await app.mount(search := Editor())
    app.screen.set_focus(search)
    await app.ask(COMMAND, focus=False)
    shown_at = time.monotonic()
    await app.until(lambda: time.monotonic() > shown_at + 1.5 * QUIET)
    assert app.focused is search
    app.screen.set_focus(app.composer)
    await app.shows("? more")


@pytest.mark.parametrize("keys", [[*"yes but wait"], [*"no"], [*"also"], [*"try"], ["w"], ["y \r"], [pasted("y")]])
async def test_words_and_pastes_reach_the_composer_and_answer_nothing(app, keys):
    await app.ask(COMMAND)
    app.send(*keys, gap=0.08)
    text = "".join(keys).replace("\r", "\n").replace(pasted("y"), "y")
    await app.until(lambda: app.composer.text == text)
    assert app.focused is app.composer
    assert not app.asked.is_finished


async def test_a_word_leaves_the_review_as_it_was(app):
    await app.ask(changes(change("a\n", "b\n")))
    app.send(*" so", gap=0.08)
    await app.until(lambda: app.composer.text == " so")
    await app.pilot.pause()
    assert "dropped" not in app.text
    assert "│" not in app.text


async def test_a_key_that_follows_enter_in_a_box_is_for_the_review(app):
    await app.ask(COMMAND)
    await app.press("e")
    app.send("!", "\r", "y", gap=0.1)
    assert (await app.decision()).approved.text == "touch made!"


async def test_an_unmarked_paste_that_closes_a_box_decides_nothing(app):
    await app.ask(COMMAND)
    await app.press("c")
    app.send("note\ry")
    await app.until(lambda: app.composer.text == "y")
    assert not app.asked.is_finished


async def test_enter_is_not_approval(app):
    await app.ask(COMMAND)
    await app.press("\r", "n")
    assert (await app.decision()).approved is None


async def test_the_start_of_a_word_is_not_lost_with_a_withdrawn_review(app):
    await app.ask(COMMAND)
    app.send("yes")
    await app.pilot.pause()
    await app.withdraw()
    await app.until(lambda: app.composer.text == "yes")


async def test_a_rehearsal_takes_the_focus_as_it_appears(app):
    await app.ask(COMMAND)
    await app.press("t")
    await app.decision()
    app.composer.last_key_at = 0
    await app.ask(changes(output="$ touch made\n"), focus=False)
    assert app.focused is app.pane
