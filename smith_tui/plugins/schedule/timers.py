"""Prompts that are sent after a delay, or on a cron schedule."""

import asyncio
import time
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from itertools import islice, takewhile

from cronsim import CronSim, CronSimError

from smith_tui.api import Answer, ExternalCall, Progress, ToolError
from smith_tui.plugins.schedule.agenda import Agenda

MAX_DAYS = 30
_NAP = 10
"""Seconds between looks at the clock, since a timer stands still while the machine sleeps."""


def after_delay(agenda: Agenda, prompt: str, seconds: float, *, is_wake_up: bool = False) -> ExternalCall:
    def times() -> Iterator[datetime]:
        yield datetime.now() + timedelta(seconds=seconds)

    return _plan(agenda, prompt, f"once, after {seconds:g} s", times, is_wake_up)


def on_cron(agenda: Agenda, prompt: str, cron: str, recurring: bool) -> ExternalCall:
    def times() -> Iterator[datetime]:
        end = datetime.now() + timedelta(days=MAX_DAYS)
        return islice(takewhile(end.__gt__, CronSim(cron, datetime.now())), None if recurring else 1)

    try:
        if len(cron.split()) != 5:
            raise CronSimError("It needs five fields: minute, hour, day, month and weekday")
        if not next(times(), None):
            raise CronSimError(f"It names no time in the next {MAX_DAYS} days")
        when = CronSim(cron, datetime.now()).explain()
    except CronSimError as error:
        raise ToolError(f'"{cron}" cannot be scheduled. {error}.') from None
    return _plan(agenda, prompt, when if recurring else f"{when}, once", times, False)


def _plan(
    agenda: Agenda, prompt: str, when: str, times: Callable[[], Iterator[datetime]], is_wake_up: bool
) -> ExternalCall:
    async def keep(number: int) -> None:
        sent_at = 0.0
        for due in (each.timestamp() for each in times()):
            if due > sent_at:  # times that were slept through count as one
                while (left := due - time.time()) > 0:
                    await asyncio.sleep(min(left, _NAP))
                sent_at = time.time()
                agenda.send(f"(Scheduled job {number}.) {prompt}")

    async def run(progress: Progress) -> Answer:
        if is_wake_up:
            agenda.cancel_wake_ups()
        number = agenda.add(f"{when}: {prompt}", keep, is_wake_up=is_wake_up)
        return Answer(f"Scheduled as job {number}: {when}. It lasts only while Smith is open.", f"job {number}")

    agenda.check_room()
    return ExternalCall("schedule", run, detail=f"Send this prompt ({when}):\n{prompt}")
