"""Scheduled prompts and watched commands."""

import time

import pytest

from rig.assistant import assistant, played, until, yes
from rig.scripted_model import Reply
from rig.smith import bash, call, running, said, tool_names
from smith_tui.plugins.schedule import timers


def test_a_wake_up_starts_a_turn_whose_calls_pass_the_gate(smith):
    replies = call("schedule", prompt="check the build", delay=1), Reply("later"), bash("touch made")
    with smith.screen(*replies, flags=["--plugin", "schedule"]) as screen:
        screen.review("Send this prompt")
        screen.answer("y")
        screen.review("(Scheduled job 1.) check the build", "touch made")
    assert not smith.has("made")


async def test_a_cron_job_that_was_slept_through_fires_once_and_stays_until_cancelled(project, monkeypatch):
    monkeypatch.setattr(timers, "_NAP", 0.01)
    reply = call("CronCreate", cron="*/5 * * * *", prompt="tick")
    async with assistant(project, reply, plugins=["schedule"], dialect="claude", answers=[yes]) as bench:
        await bench.say()
        assert {"CronList", "Monitor", "ScheduleWakeup"} <= tool_names(bench.requests[0])
        assert not {"schedule", "watch"} & tool_names(bench.requests[0])
        now = time.time()
        monkeypatch.setattr(time, "time", lambda: now + 3600)
        await until(lambda: len(bench.of("turn_ended")) == 2)
        assert bench.status["schedule"] == "1 scheduled"
        await bench.say("/schedule")
        await bench.say("/schedule cancel 1")
        assert bench.status["schedule"] == ""
    assert said(bench.requests[-1]).count("(Scheduled job 1.) tick") == 1
    assert "1: Every fifth minute of every hour: tick" in bench.notices


@pytest.mark.parametrize("cron", ["* * *", "61 * * * *", "0 0 30 2 *", "* * * * * *"])
async def test_a_bad_schedule_is_refused(project, cron):
    bench = await played(project, call("schedule", prompt="p", cron=cron), plugins=["schedule"])
    assert "cannot be scheduled" in bench.results[0]


async def test_a_watched_command_wakes_the_model_and_ends_when_cancelled(project):
    watch = call("watch", command="echo $$ > pid; echo fai''led; exec sleep 300", description="the build")
    replies = watch, Reply("watching"), call("schedule_cancel", id=1)
    async with assistant(project, *replies, plugins=["schedule"], answers=[yes]) as bench:
        await bench.say()
        await until(lambda: len(bench.requests) == 4)
        await until(lambda: not running(int((project / "pid").read_text())))
    assert "<output>\\nfailed\\n</output>" in said(bench.requests[2])


async def test_without_approval_nothing_is_scheduled_or_started(smith, project):
    calls = (
        call("schedule", prompt="p", delay=5),
        call("watch", command="touch x", description="d"),
        call("schedule_list"),
    )
    bench = await played(project, *calls, plugins=["schedule"], mode="ask")
    assert bench.results[2] == "Nothing is scheduled."
    assert smith.tree() == {}
