"""Create a file, or replace all of it."""

import asyncio

from smith_tui.api import Arguments, ChangeSet, FileView, tool, with_notices


class WriteArguments(Arguments):
    path: str
    content: str


@tool("write", "Create a file and its folders, or replace all of it. To change part of a file, use edit.")
async def write(arguments: WriteArguments, files: FileView) -> ChangeSet:
    file = await files.open(arguments.path, missing_ok=True)
    change = await asyncio.to_thread(file.with_text, arguments.content)
    if change.after == change.before:
        return ChangeSet.of(report=f"{file.name} already has this content. It keeps its encoding and line ends.")
    report = f"{'Wrote' if file.state else 'Created'} {file.name}."
    return ChangeSet.of(change, report=with_notices(report, [change.note] if change.note else []))
