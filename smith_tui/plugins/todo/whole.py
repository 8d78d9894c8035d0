"""The tools that replace the whole list: `todo_write`, `TodoWrite` and `update_plan`."""

from pydantic import ConfigDict, Field

from smith_tui.api import Answer, Arguments, FileView, Smith, Tool, tool
from smith_tui.plugins.todo.checklist import Checklist, Item, Status

_DESCRIPTION = (
    "Replace your checklist, which the user sees. Use it for work of several steps: keep one in progress, and mark "
    "each completed as you finish it."
)


class Todo(Arguments):
    model_config = ConfigDict(extra="ignore")  # models add an id or a priority, which a list can do without

    content: str
    status: Status


class ClaudeTodo(Todo):
    active_form: str = Field("", alias="activeForm", description='Shown while in progress, as in "Running tests"')


class Step(Arguments):
    step: str
    status: Status


class TodoArguments(Arguments):
    todos: list[Todo]


class ClaudeTodoArguments(Arguments):
    todos: list[ClaudeTodo]


class PlanArguments(Arguments):
    plan: list[Step]
    explanation: str = ""


def whole_list_tools(checklist: Checklist, smith: Smith) -> tuple[Tool, Tool, Tool]:
    def replace(rows: list[tuple[str, Status, str]], report: str) -> Answer:
        if smith.nested:  # its list is in its own context, and must not take the place of the main agent's
            return Answer(report)
        items = [
            Item(id=str(number), subject=subject, status=status, active_form=doing)
            for number, (subject, status, doing) in enumerate(rows, 1)
        ]
        return checklist.save(items, report)

    @tool("todo_write", _DESCRIPTION)
    async def plain(arguments: TodoArguments, files: FileView) -> Answer:
        return replace([(todo.content, todo.status, "") for todo in arguments.todos], "The checklist is updated.")

    @tool("TodoWrite", _DESCRIPTION)
    async def claude(arguments: ClaudeTodoArguments, files: FileView) -> Answer:
        rows = [(todo.content, todo.status, todo.active_form) for todo in arguments.todos]
        return replace(rows, "The checklist is updated.")

    @tool("update_plan", _DESCRIPTION)
    async def codex(arguments: PlanArguments, files: FileView) -> Answer:
        return replace([(step.step, step.status, "") for step in arguments.plan], "Plan updated")

    return plain, claude, codex
