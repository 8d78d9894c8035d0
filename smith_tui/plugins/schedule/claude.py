"""The scheduling tools, by Claude Code's names."""

from pydantic import Field

from smith_tui.api import Answer, Arguments, Command, ExternalCall, FileView, Smith, Tool, ToolError, tool
from smith_tui.plugins._unlisted import Unlisted
from smith_tui.plugins.schedule import plain, timers, watching
from smith_tui.plugins.schedule.agenda import Agenda


class CronArguments(Arguments):
    cron: str = Field(description="Five fields, in local time")
    prompt: str = Field(min_length=1)
    recurring: bool = True
    durable: Unlisted = None


class MonitorArguments(Arguments):
    description: str
    command: str
    timeout_ms: float = Field(300_000, gt=0, allow_inf_nan=False, description="At most 1800000")
    persistent: Unlisted = None


class WakeArguments(Arguments):
    reason: str = ""
    delay: float = Field(60, alias="delaySeconds", allow_inf_nan=False, description="60 to 3600")
    prompt: str = ""
    stop: bool = Field(False, description="Cancel the wake-up instead")
    noop: Unlisted = None


def tools(agenda: Agenda, smith: Smith) -> tuple[Tool, ...]:
    """The first stand in for the plain tools, in their order."""

    @tool("CronCreate", f"Have a prompt sent to you on a schedule, while Smith is open, for {timers.MAX_DAYS} days.")
    async def create(arguments: CronArguments, files: FileView) -> ExternalCall:
        return timers.on_cron(agenda, arguments.prompt, arguments.cron, arguments.recurring)

    @tool("Monitor", f"{plain.WATCH} CronDelete ends it.")
    async def monitor(arguments: MonitorArguments, files: FileView) -> Command:
        command = Command(arguments.command, files.folder, min(arguments.timeout_ms, 1_800_000) / 1000)
        return watching.watch(agenda, smith, command, arguments.description)

    @tool("ScheduleWakeup", "Have a prompt sent to you after a delay. It replaces your last wake-up.")
    async def wake(arguments: WakeArguments, files: FileView) -> Answer | ExternalCall:
        if arguments.stop:
            agenda.cancel_wake_ups()
            return Answer("No wake-up is waiting now.")
        if not arguments.prompt.strip():
            raise ToolError("Give a prompt, or set stop.")
        return timers.after_delay(agenda, arguments.prompt, min(max(arguments.delay, 60), 3600), is_wake_up=True)

    return create, monitor, *plain.managing(agenda, "CronList", "CronDelete"), wake
