"""diff_history: what has landed in this conversation."""

import time
from pathlib import Path

from smith_tui.api import Answer, Event, FileView, Smith, Tool, counted, tool
from smith_tui.plugins.cursor.reading import Explained

_MOST_ROWS = 100


def diff_history_tool(smith: Smith) -> Tool:
    # Saved events carry no time. Each is kept beside its own, so that its id is not given to another.
    times: dict[int, tuple[Event, str]] = {}

    def note(event: Event) -> None:
        if event.type == "switched":
            times.clear()
        elif event.type in ("landed", "drafted"):
            times[id(event)] = event, time.strftime("%Y-%m-%d %H:%M:%S")

    smith.on_event(note)

    @tool(
        "diff_history",
        "List the changes to files in this conversation, newest first: when, by what, and lines added and removed.",
        subject=lambda arguments: "",
    )
    async def diff_history(arguments: Explained, files: FileView) -> Answer:
        changes = [event for event in smith.events() if event.type == "landed" or event.type == "drafted"]
        landings = [(event, file) for event in changes for file in event.files]
        rows = []
        for event, file in reversed(landings[-_MOST_ROWS:]):
            path = Path(file.path)
            if not smith.is_denied(path):
                when = times[id(event)][1] if id(event) in times else "before this run"
                name = path.relative_to(smith.folder) if path.is_relative_to(smith.folder) else path
                cause = event.cause + " in a draft" * (event.type == "drafted")
                rows.append(f"{when}  {cause}  {name}  {file.kind} +{file.added} -{file.removed}")
        more = f"\n\n[{len(landings) - _MOST_ROWS:,} earlier ones are left out.]" * (len(landings) > _MOST_ROWS)
        return Answer(("\n".join(rows) or "No files have changed yet.") + more, counted(len(rows), "change"))

    return diff_history
