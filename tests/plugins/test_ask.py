"""Questions to the user."""

import json

from rig.assistant import assistant
from rig.smith import call

STORE = {"question": "Which store?", "options": [{"label": "SQLite", "description": "one file"}, {"label": "Redis"}]}


def test_a_choice_and_a_free_answer_by_keyboard(smith):
    questions = [STORE, {**STORE, "question": "And the cache?"}]
    with smith.screen(call("ask_user", questions=questions), flags=["--plugin", "ask"], size=(80, 24)) as screen:
        screen.see("1 of 2 · Which store?", "SQLite · one file")
        screen.press("\r")
        screen.see("2 of 2 · And the cache?")
        screen.press("none at all")
        screen.see("your own answer")
        screen.press("\r")
        screen.see("FINIS")
    assert json.loads(screen.results[0]) == {"answers": {"Which store?": "SQLite", "And the cache?": "none at all"}}


def test_without_a_screen_the_model_is_told_to_decide(smith):
    assert "own judgement" in smith.ok(call("ask_user", questions=[STORE]), flags=["--plugin", "ask"]).results[0]


async def test_each_dialect_gets_its_own_shape(project):
    for dialect, name, expected in [
        ("claude", "AskUserQuestion", {"Which store?": "SQLite, Redis"}),
        ("codex", "request_user_input", {"db": {"answers": ["SQLite", "Redis"]}}),
    ]:
        reply = call(name, questions=[{**STORE, "id": "db", "multiSelect": True}])
        async with assistant(project, reply, plugins=["ask"], dialect=dialect, answers=[]) as bench:
            bench.choices.append(["SQLite · one file", "Redis"])
            await bench.say()
        assert json.loads(bench.results[0]) == {"answers": expected}


def test_a_long_option_can_be_read_to_its_end(smith):
    options = [{"label": "SQLite", "description": "one file " * 20 + "THE_END"}, {"label": "Redis"}]
    reply = call("ask_user", questions=[{**STORE, "options": options}])
    with smith.screen(reply, flags=["--plugin", "ask"], size=(80, 24)) as screen:
        screen.see("THE_END", "Redis")
