"""Keep the commands of an open draft inside it."""

import os
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from smith_tui.api import ToolError
from smith_tui.plugins._confinement.bubblewrap import Bubblewrap
from smith_tui.plugins._confinement.caches import Caches
from smith_tui.plugins._confinement.hidden import Hidden, Rules
from smith_tui.plugins._confinement.mechanisms import Landlock, Mechanism, choose
from smith_tui.plugins._confinement.namespaces import Namespaces
from smith_tui.plugins._confinement.policy import policy_for
from smith_tui.plugins._confinement.repository import outside_git_folder, repository_of
from smith_tui.plugins._confinement.scratch import Scratch
from smith_tui.plugins.drafts.secrets import secret_paths, secret_variables

GIT_VARIABLES = {
    # An overlay is a file system of its own, so git would not look above it for the repository.
    "GIT_DISCOVERY_ACROSS_FILESYSTEM": "1",
    # Or `git status` would give the draft an index of its own, which misses the user's later commits.
    "GIT_OPTIONAL_LOCKS": "0",
}


@dataclass(frozen=True)
class Access:
    """What a draft's commands may not read."""

    rules: Rules | None = None
    """A plugin's `Smith` will do."""
    key_variables: Collection[str] = ()
    """Providers' keys, beside those whose names show what they are."""


class Confinement:
    """Blocking."""

    def __init__(self, scratch: Scratch, project: Path, access: Access, keep_open: Sequence[int]) -> None:
        self.scratch, self._project, self._access = scratch, project, access
        self._hidden = Hidden(access.rules) if access.rules else None
        self._caches: Caches | None = None
        self.mechanism: Mechanism | None = None
        self.namespaces: Namespaces | None = None
        self.no_sandbox = self.no_namespaces = ""
        """Why there is none."""
        try:
            self.mechanism, _ = choose(scratch)
        except ToolError as error:
            self.no_sandbox = str(error)
        try:
            proc = scratch.top / "proc" if isinstance(self.mechanism, Bubblewrap) else None
            self.namespaces = Namespaces(proc, keep_open)
        except OSError as error:
            self.no_namespaces = str(error)

    def close(self) -> None:
        if self.namespaces:
            self.namespaces.close()

    def wrap(self, inside: Path, touched: Iterable[str], network: bool) -> tuple[str, ...]:
        """`inside` is the draft as commands see it. Raises `ToolError` if they cannot be confined to it."""
        if not self.mechanism:
            raise ToolError(self.no_sandbox)
        rules = self._access.rules
        self._caches = self._caches or Caches(self.scratch.top / "caches", self.namespaces)
        hidden = secret_paths(rules.own_folders if rules else ())
        if rules and self._hidden:
            hidden += self._hidden.find(inside)
            hidden += [
                inside / path for path in touched if rules.denied_places and rules.is_denied(self._project / path)
            ]
        hidden += list(self._caches.showing(hidden))
        own = rules.own_folders if rules else ()
        policy = policy_for(inside, self._caches.folders, own, (), network, outside_git_folder(inside))
        repository = repository_of(self._project)
        policy = replace(
            policy,
            reserved=(),
            readable=(repository.top, repository.common) if repository else (self._project,),
            variables=GIT_VARIABLES
            | self._caches.variables
            | dict.fromkeys(secret_variables(self._access.key_variables), ""),
            namespaces=self.namespaces,
        )

        def present(paths: Iterable[Path]) -> tuple[Path, ...]:
            """To mount on anything else, bubblewrap would make it."""
            seen = ((path, policy.seen(path)) for path in dict.fromkeys(paths) if path != inside)
            return tuple(path for path, place in seen if os.path.lexists(place) and not os.path.islink(place))

        policy = replace(policy, hidden=present(hidden), protected=present(policy.protected))
        if isinstance(self.mechanism, Landlock):
            for path in policy.hidden:
                if path.is_relative_to(inside):
                    raise ToolError(f"Landlock cannot hide {path.relative_to(inside)}. Install bubblewrap, which can.")
        return self.mechanism.wrap(policy)
