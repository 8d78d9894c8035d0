"""Claude Code's task tools, which change the list an item at a time."""

import json
from typing import Any, Literal

from pydantic import ConfigDict, Field

from smith_tui.api import Answer, Arguments, FileView, Tool, ToolError, counted, tool
from smith_tui.plugins.todo.checklist import Checklist, Item, Status


class CreateArguments(Arguments):
    subject: str
    description: str = ""
    active_form: str = Field("", alias="activeForm")
    metadata: dict[str, Any] = Field({})


class GetArguments(Arguments):
    model_config = ConfigDict(coerce_numbers_to_str=True)
    task_id: str = Field(alias="taskId")


class UpdateArguments(GetArguments):
    subject: str | None = None
    description: str | None = None
    active_form: str | None = Field(None, alias="activeForm")
    status: Literal[Status, "deleted"] | None = None
    owner: str | None = None
    add_blocks: list[str] = Field([], alias="addBlocks")
    add_blocked_by: list[str] = Field([], alias="addBlockedBy")
    metadata: dict[str, Any] = Field({}, description="Merged; null removes a key")


def task_tools(checklist: Checklist) -> tuple[Tool, ...]:
    @tool("TaskCreate", "Add a task to your checklist, which the user sees.")
    async def create(arguments: CreateArguments, files: FileView) -> Answer:
        item = Item(id=checklist.next_id, **dict(arguments))
        return checklist.save([*checklist.items, item], f"Task #{item.id} created: {item.subject}")

    @tool("TaskGet", "One task in full.")
    async def get(arguments: GetArguments, files: FileView) -> Answer:
        items = checklist.items
        item = _find(items, arguments.task_id)
        blocks = ", ".join(f"#{other.id}" for other in items if item.id in other.blocked_by)
        metadata = json.dumps(item.metadata, ensure_ascii=False) if item.metadata else ""
        rows = [_listed(item, items), item.description, blocks and f"Blocks: {blocks}", metadata]
        return Answer("\n".join(filter(None, rows)))

    @tool("TaskList", "All tasks, a line each.")
    async def list_all(arguments: Arguments, files: FileView) -> Answer:
        items = checklist.items
        return Answer("\n".join(_listed(item, items) for item in items) or "No tasks.", counted(len(items), "task"))

    @tool("TaskUpdate", "Change a task: mark it in_progress as you start, and completed as you finish.")
    async def update(arguments: UpdateArguments, files: FileView) -> Answer:
        items = checklist.items
        item = _find(items, arguments.task_id)
        if arguments.status == "deleted":
            return checklist.save([other for other in items if other is not item], f"Task #{item.id} deleted.")
        for name in ("subject", "description", "active_form", "status", "owner"):
            if (value := getattr(arguments, name)) is not None:
                setattr(item, name, value)
        item.metadata = {key: value for key, value in (item.metadata | arguments.metadata).items() if value is not None}
        links = [(item, _find(items, each)) for each in arguments.add_blocked_by]
        for waiting, first in [*links, *((_find(items, each), item) for each in arguments.add_blocks)]:
            waiting.blocked_by = [*dict.fromkeys([*waiting.blocked_by, first.id])]
        return checklist.save(items, f"Task #{item.id} updated.")

    return create, get, list_all, update


def _find(items: list[Item], task_id: str) -> Item:
    for item in items:
        if item.id == task_id.removeprefix("#"):
            return item
    raise ToolError(f'There is no task "{task_id}". The tasks are: {", ".join(item.id for item in items) or "none"}.')


def _listed(item: Item, items: list[Item]) -> str:
    waits = ", ".join(f"#{other.id}" for other in items if other.id in item.blocked_by and other.status != "completed")
    return " ".join(filter(None, [item.line, item.owner and f"({item.owner})", waits and f"[blocked by {waits}]"]))
