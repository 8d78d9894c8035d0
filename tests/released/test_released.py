"""A program written against a release keeps working. The records and the examples in this folder never change.

tests/test_examples.py runs the examples, and tests/formats/ holds what a release stored.
"""

import json
from pathlib import Path

import pytest

from rig.scripted_model import Reply
from rig.smith import bash, call
from rig.surface import broken, surface

RELEASES = [json.loads(path.read_text()) for path in sorted(Path(__file__).parent.glob("*.json"))]


def test_the_released_api_flags_settings_and_event_fields_are_all_still_there():
    today = surface()
    assert RELEASES
    assert [line for released in RELEASES for line in broken(released, today)] == []


def test_json_events_are_printed_with_their_released_fields(smith):
    replies = Reply(thinking="hm", calls=call("write", path="f", content="x").calls), bash("echo hi")
    start, *events = map(json.loads, smith.ok(*replies, flags=["--json"]).stdout.splitlines())
    assert (start["type"], start["version"]) == ("start", 1)
    assert start.keys() >= {"conversation", "provider", "model"}
    kinds = {"user", "requested", "thinking_delta", "call_delta", "text_delta", "reply", "call_state"}
    assert {event["type"] for event in events} >= kinds | {"landed", "call_ended", "turn_ended"}

    def check(path, value):
        if isinstance(value, dict) and not path.endswith(".parts.*"):  # a part has the fields of one kind only
            fields = {name.rpartition(".")[2] for name in RELEASES[0] if name.rpartition(".")[0] == path}
            assert value.keys() >= fields - {"*"}, path
            for name in fields - {"*"}:
                check(f"{path}.{name}", value[name])
        elif isinstance(value, list):
            for item in value:
                check(f"{path}.*", item)

    for event in events:
        check(f"event {event['type']}", event)


@pytest.mark.parametrize(
    ("now", "works"),
    [
        ("def _(a, b=1, d=2, *, c=3, e=4)", True),
        ("def _(a=0, b=1, c=3, **more)", True),
        ("def _(x, b=1, *, c=3)", False),
        ("def _(a, /, b=1, *, c=3)", False),
        ("def _(a, d=2, b=1, *, c=3)", False),
        ("def _(a, *, b=1, c=3)", False),
        ("def _(a, b, *, c=3)", False),
        ("def _(a, b=2, *, c=3)", False),
        ("def _(a, b=1, *, c=3, e)", False),
        ("def _(a, b=1)", False),
        ("async def _(a, b=1, *, c=3)", False),
        (["attribute"], False),
        (None, False),
    ],
)
def test_only_a_change_that_keeps_every_call_working_passes(now, works):
    assert (not broken({"f": "def _(a, b=1, *, c=3)"}, {"f": now})) == works


def test_a_choice_may_be_added_but_not_removed():
    assert not broken({"flag": ["a"]}, {"flag": ["a", "b"], "new": []})
    assert broken({"flag": ["a", "b"]}, {"flag": ["a"]})
