"""The table `[plugin.sandbox]`."""

import os
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from smith_tui.plugins._table import Table


class Options(Table):
    network: bool = False
    rehearse: bool = False
    writable: list[Annotated[str, Field(pattern=r"^[^\x00]+$")]] = Field(default_factory=list)
    mechanism: Literal["bubblewrap", "landlock", "sandbox-exec"] | None = None

    def writable_from(self, project: Path) -> tuple[Path, ...]:
        return tuple(project / os.path.expanduser(path) for path in self.writable)
