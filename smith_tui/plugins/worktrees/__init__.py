"""Git worktrees, for work on a real branch in a folder of its own."""

import asyncio
from pathlib import Path
from typing import Literal

from pydantic import Field

from smith_tui.api import (
    Answer,
    Arguments,
    Call,
    Command,
    Event,
    ExternalCall,
    FileView,
    Progress,
    Smith,
    ToolError,
    tool,
)
from smith_tui.plugins._table import Table
from smith_tui.plugins.worktrees.git import INCLUDE_FILE, Repository, Worktree

_LISTED = 20


class EnterArguments(Arguments):
    name: str = Field("", description="Of a new worktree, or one made earlier. Default: random")
    path: str = Field("", description="An existing worktree, instead of a name")


class ExitArguments(Arguments):
    action: Literal["keep", "remove"]
    discard_changes: bool = Field(False, description="Remove it although it holds work. Only if the user said so")


class Worktrees:
    """A tool plans the git command. The conversation moves once that has succeeded."""

    def __init__(self, smith: Smith) -> None:
        self._smith, self._start = smith, smith.folder
        self._destination: Path | None = None
        self._following: asyncio.Task[None] | None = None

    async def enter(self, arguments: EnterArguments, files: FileView) -> Command | ExternalCall:
        self._require_main_agent()
        if arguments.name and arguments.path:
            raise ToolError("Give either name or path.")
        if self._smith.folder != self._start and not arguments.path:
            raise ToolError("You are in a worktree already. Leave it with ExitWorktree, or give the path of another.")
        repository = await asyncio.to_thread(self._repository)
        if arguments.path:
            worktree = await asyncio.to_thread(repository.at, files.resolve(arguments.path))
        else:
            worktree = await asyncio.to_thread(repository.named, arguments.name)

        def arrive(more: str = "") -> Answer:
            self._destination = repository.folder_in(worktree)
            branch = f"on the branch {worktree.branch}" if worktree.branch else "with a detached HEAD"
            return Answer(f"The working folder is now {self._destination}, a worktree {branch}.{more}", worktree.branch)

        async def switch(progress: Progress) -> Answer:
            return arrive()

        async def add(command: Command, progress: Progress) -> Answer:
            if (answer := await self._smith.run_command(command, progress, tracked=False)).is_error:
                return answer
            copied = await asyncio.to_thread(repository.copy_included, repository.at(worktree.path))
            return arrive(f" Uncommitted changes did not come along. Ignored files copied by {INCLUDE_FILE}: {copied}.")

        if worktree.path.is_dir():
            return ExternalCall("EnterWorktree", switch, str(worktree.path), ask=not repository.is_own(worktree))
        return Command(await asyncio.to_thread(repository.adding, worktree), self._start, runner=add)

    async def exit(self, arguments: ExitArguments, files: FileView) -> Command | Answer:
        self._require_main_agent()
        if self._smith.folder == self._start:
            raise ToolError("You are not in a worktree that EnterWorktree entered, so nothing was done.")
        repository = await asyncio.to_thread(self._repository)
        worktree = await asyncio.to_thread(self._current, repository)
        back = f"The working folder is {self._start} again."
        if arguments.action == "keep" or not worktree:
            self._destination = self._start
            return Answer(f"{back} The worktree stays at {worktree.path}." if worktree else back, "kept")
        if not repository.is_own(worktree):
            raise ToolError(f'Smith did not make {worktree.path}, so it does not remove it. Use action "keep".')
        changed, commits = await asyncio.to_thread(repository.work_in, worktree)
        held = [
            f"{kind}: {', '.join(each[:_LISTED])}"
            for kind, each in (("Uncommitted", changed), ("Unmerged", commits))
            if each
        ]
        if held and not arguments.discard_changes:
            raise ToolError(
                "\n".join(["The worktree holds work, so nothing was removed and you are still in it.", *held])
            )

        async def remove(command: Command, progress: Progress) -> Answer:
            if (await asyncio.to_thread(repository.work_in, worktree)) != (changed, commits):
                raise ToolError("The worktree has changed meanwhile, so nothing was removed.")
            answer = await self._smith.run_command(command, progress, tracked=False)
            if not worktree.path.exists():
                self._destination = self._start
            return answer if answer.is_error else Answer(f"{back} The worktree and its branch are removed.", "removed")

        ask = "it destroys work that exists nowhere else" * bool(held)
        return Command(
            repository.removing(worktree, bool(held)), self._start, runner=remove, ask=ask, warnings=tuple(held)
        )

    async def move(self, call: Call, answer: Answer) -> None:
        if destination := self._destination:
            self._destination = None
            await self._smith.move_to(destination)
            self._smith.remember("" if destination == self._start else str(destination))

    def hear(self, event: Event) -> None:
        if event.type in ("switched", "rewound"):
            self._following = asyncio.create_task(self.follow_conversation())

    async def follow_conversation(self) -> None:
        """Go to where the open conversation last worked."""
        folder = Path(next(reversed(self._smith.recall()), "") or self._start)
        if not folder.is_dir():
            self._smith.tell(
                f"The worktree {folder} is gone. The working folder is {self._start}.", f"{folder} is gone."
            )
            self._smith.remember("")
            folder = self._start
        if folder != self._smith.folder and not self._smith.draft:
            await self._smith.move_to(folder)

    def _repository(self) -> Repository:
        return Repository(self._start, self._smith.own_folders[1])

    def _current(self, repository: Repository) -> Worktree | None:
        """None if it has been deleted."""
        holding = (each for each in repository.worktrees() if self._smith.folder.is_relative_to(each.path))
        return max(
            (each for each in holding if each.path.is_dir()), key=lambda each: len(each.path.parts), default=None
        )

    def _require_main_agent(self) -> None:
        if self._smith.nested or self._smith.draft:
            raise ToolError("A subagent, or an agent in a draft, cannot change its worktree.")


async def setup(smith: Smith) -> None:
    Table.read(smith.settings, "[plugin.worktrees]")
    worktrees = Worktrees(smith)

    @tool(
        "EnterWorktree",
        "Make a git worktree on a new branch from HEAD, and work there. Only when the user asks for one.",
    )
    async def enter(arguments: EnterArguments, files: FileView) -> Command | ExternalCall:
        return await worktrees.enter(arguments, files)

    @tool("ExitWorktree", "Go back to the original folder, and keep or remove the worktree and its branch.")
    async def leave(arguments: ExitArguments, files: FileView) -> Command | Answer:
        return await worktrees.exit(arguments, files)

    smith.add_tool(enter)
    smith.add_tool(leave)
    smith.after_call(worktrees.move)
    smith.on_event(worktrees.hear)
    await worktrees.follow_conversation()
