"""The scheduling tools, outside the `claude` dialect."""

from pydantic import ConfigDict, Field

from smith_tui.api import Answer, Arguments, Command, ExternalCall, FileView, Smith, Tool, ToolError, tool
from smith_tui.plugins.schedule import timers, watching
from smith_tui.plugins.schedule.agenda import Agenda

WATCH = "Run a command in the background. The lines that it prints come to you as messages, so filter them."
LIST, CANCEL = "List what is scheduled or watched.", "Cancel a scheduled prompt or a watched command."


class ScheduleArguments(Arguments):
    prompt: str = Field(min_length=1)
    delay: float | None = Field(None, ge=1, le=timers.MAX_DAYS * 86400, description="Seconds")
    cron: str = Field("", description="In place of delay: five fields, in local time")
    recurring: bool = Field(True, description="For cron")


class WatchArguments(Arguments):
    command: str
    description: str = Field(description="A few words")
    timeout: float = Field(300, gt=0, le=86400, description="Seconds")


class CancelArguments(Arguments):
    model_config = ConfigDict(coerce_numbers_to_str=True)
    id: str


def tools(agenda: Agenda, smith: Smith) -> tuple[Tool, ...]:
    @tool("schedule", "Have a prompt sent to you later, once or repeatedly, while Smith is open.")
    async def schedule(arguments: ScheduleArguments, files: FileView) -> ExternalCall:
        if bool(arguments.delay) == bool(arguments.cron):
            raise ToolError("Give either delay or cron.")
        if arguments.delay:
            return timers.after_delay(agenda, arguments.prompt, arguments.delay)
        return timers.on_cron(agenda, arguments.prompt, arguments.cron, arguments.recurring)

    @tool("watch", WATCH)
    async def watch(arguments: WatchArguments, files: FileView) -> Command:
        command = Command(arguments.command, files.folder, arguments.timeout)
        return watching.watch(agenda, smith, command, arguments.description)

    return schedule, watch, *managing(agenda, "schedule_list", "schedule_cancel")


def managing(agenda: Agenda, lister: str, canceller: str) -> tuple[Tool, Tool]:
    @tool(lister, LIST)
    async def list_jobs(arguments: Arguments, files: FileView) -> Answer:
        return Answer(agenda.listing())

    @tool(canceller, CANCEL)
    async def cancel(arguments: CancelArguments, files: FileView) -> Answer:
        return Answer(agenda.cancel(arguments.id), "cancelled")

    return list_jobs, cancel
