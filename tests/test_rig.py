"""A check inside a scripted reply or a scripted answer fails its test."""

import pytest

from rig.assistant import played
from rig.smith import bash, call


def asserts(_):
    raise AssertionError("checked inside")


def fails(_):
    pytest.fail("checked inside")


async def asserts_later(_):
    raise AssertionError("checked inside")


@pytest.mark.parametrize("answer", [asserts, fails, asserts_later])
async def test_what_a_reviewer_raises_is_raised(project, answer):
    with pytest.raises((AssertionError, pytest.fail.Exception), match="checked inside"):
        await played(project, call("write", path="f", content=""), mode="ask", answers=[answer])


async def test_a_review_that_nobody_expected_is_raised(project):
    with pytest.raises(AssertionError, match="No answer was scripted"):
        await played(project, bash("touch f"), mode="ask", answers=[])


@pytest.mark.parametrize("reply", [asserts, fails])
async def test_what_a_reply_raises_is_raised(project, reply):
    with pytest.raises((AssertionError, pytest.fail.Exception), match="checked inside"):
        await played(project, reply)
