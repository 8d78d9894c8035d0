"""Hooks at the end of a turn, whose failures go back to the model a bounded number of times."""

import asyncio
from collections import Counter
from collections.abc import Sequence

from smith_tui.api import Event, Smith, counted
from smith_tui.plugins.hooks.running import Occasion, exists, relative, run_hook
from smith_tui.plugins.hooks.table import Hook

_SHOWN_LINES = 6


class TurnHooks:
    def __init__(self, smith: Smith, hooks: Sequence[Hook]) -> None:
        self._smith = smith
        self._hooks = [hook for hook in hooks if hook.moment == "turn_end"]
        self._changed: set[str] = set()
        self._sent_back: Counter[Hook] = Counter()

    def hear(self, event: Event) -> None:
        if event.type == "landed" or event.type == "drafted":
            self._changed |= {relative(file.path, self._smith.folder) for file in event.files}
        elif event.type == "user" and not event.steers:
            self._changed.clear()
            self._sent_back.clear()

    async def finish(self) -> None:
        """In order, and only as far as the first failure that the model gets to mend."""
        smith = self._smith
        for hook in self._hooks:
            matching = sorted(filter(hook.matches_file, self._changed))
            if hook.patterns and not matching:
                continue
            files = await asyncio.to_thread(self._existing, matching)
            outcome = await run_hook(smith, hook, Occasion(smith.folder, files))
            if outcome.changes:
                smith.tell(outcome.changes)
            if not outcome.answer.is_error:
                if self._sent_back[hook]:
                    smith.notify(f"The hook {hook.name} now passes.")
                continue
            tail = "\n".join([line for line in outcome.answer.text.splitlines() if line.strip()][-_SHOWN_LINES:])
            report = f"The user's hook {hook.name} failed at the end of your turn.\n{outcome.answer.text}"
            if self._sent_back[hook] < hook.retries:
                self._sent_back[hook] += 1
                smith.tell(report, f"The hook {hook.name} failed.\n{tail}")
                smith.send(f"(From a hook, try {self._sent_back[hook]} of {hook.retries}.) Fix what made it fail.")
                return
            failed = f"still fails after {counted(hook.retries, 'try', 'tries')}" if hook.retries else "failed"
            smith.tell(report)
            smith.notify(f"The hook {hook.name} {failed}.\n{tail}")

    def _existing(self, names: Sequence[str]) -> list[str]:
        return [name for name in names if exists(self._smith, self._smith.folder / name)]
