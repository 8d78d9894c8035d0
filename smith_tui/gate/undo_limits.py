"""The warnings in a command's review on what undo would not cover of that very command."""

import os
from collections import defaultdict
from pathlib import Path

from smith_tui.gate.authorship import git_verbs, written_by
from smith_tui.model.actions import Command
from smith_tui.model.summaries import some
from smith_tui.workspace.history.history import History


def undo_limits(command: Command, history: History) -> list[str]:
    """Blocking."""
    names: dict[str, dict[str, None]] = defaultdict(dict)
    paths = dict.fromkeys(written_by(command))
    existing = {os.path.basename(path) for path in paths if os.path.lexists(path)}
    for path in paths:  # After a `cd`, a name is given for each folder that it may be in.
        is_likely = os.path.lexists(path) or (
            os.path.isdir(os.path.dirname(path)) and os.path.basename(path) not in existing
        )
        if is_likely and not path.startswith("/dev/"):
            for name, why in history.uncovered(Path(path)):
                names[why][name] = None
    sentences = [f"Undo does not cover {some(each)} ({why})." for why, each in names.items()]
    for words in git_verbs(command):
        options = "".join(word for word in words if word.startswith("-") and not word.startswith("--"))
        if "push" in words and "stash" not in words:
            sentences.append("Undo cannot take back a push.")
        elif ("clean" in words and "x" in options.lower()) or (
            "stash" in words and ("a" in options or "--all" in words)
        ):
            sentences.append("Undo does not cover the ignored files that this removes.")
    return list(dict.fromkeys(sentences))
