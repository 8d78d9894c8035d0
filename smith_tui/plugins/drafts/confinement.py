"""Keep the commands of an open draft inside it."""

import os
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from smith_tui.api import ToolError
from smith_tui.plugins._confinement.bubblewrap import Bubblewrap
from smith_tui.plugins._confinement.caches import Caches
from smith_tui.plugins._confinement.hidden import Hidden, Rules
from smith_tui.plugins._confinement.mechanisms import Landlock, Mechanism, Seatbelt, choose
from smith_tui.plugins._confinement.namespaces import Layer, Namespaces
from smith_tui.plugins._confinement.policy import policy_for
from smith_tui.plugins._confinement.repository import outside_git_folder, repository_of
from smith_tui.plugins._confinement.scratch import Scratch
from smith_tui.plugins.drafts.secrets import secret_paths, secret_variables
from smith_tui.plugins.drafts.view import View


@dataclass(frozen=True)
class Access:
    """What a draft's commands may not read, and what they share with others."""

    rules: Rules | None = None
    """A plugin's `Smith` will do."""
    key_variables: Collection[str] = ()
    """Providers' keys, beside those whose names show what they are."""
    hidden: Hidden | None = None
    """It remembers where denied files are, so drafts that share one need not each search the project."""
    mechanism: Mechanism | None = None
    """One that is known to work, which saves trying."""
    temporary: Path | None = None
    """A temporary folder to use in place of the draft's own."""
    temporary_layer: Path | None = None
    """With this, `temporary` is only read, and what is written to it is kept here."""


class Confinement:
    """Blocking."""

    def __init__(self, top: Path, project: Path, access: Access, keep_open: Sequence[int]) -> None:
        scratch = Scratch(top, top / "private", access.temporary)
        self.scratch, self._project, self._access = scratch, project, access
        self._hidden = access.hidden or (Hidden(access.rules) if access.rules else None)
        self._caches: Caches | None = None
        self.mechanism: Mechanism | None = None
        self.namespaces: Namespaces | None = None
        self.no_sandbox = self.no_namespaces = ""
        """Why there is none."""
        try:
            self.mechanism = replace(access.mechanism, scratch=scratch) if access.mechanism else choose(scratch)[0]
        except ToolError as error:
            self.no_sandbox = str(error)
        try:
            proc = scratch.top / "proc" if isinstance(self.mechanism, Bubblewrap) else None
            self.namespaces = Namespaces(proc, keep_open)
        except OSError as error:
            self.no_namespaces = str(error)

    @property
    def shortfall(self) -> str:
        """Sentences on what confinement lacks here. Empty if nothing."""
        if not self.mechanism:
            return f"Commands cannot be confined, so they ask. {self.no_sandbox}"
        if isinstance(self.mechanism, Seatbelt):
            return f"{self.mechanism.shortfall} Commands have no loopback unless they ask for the network."
        if self.namespaces:
            return ""
        if isinstance(self.mechanism, Landlock):
            return "Without namespaces, commands have no loopback unless they ask for the network."
        return "Without namespaces, a server answers only the command that started it."

    def close(self) -> None:
        if self.namespaces:
            self.namespaces.close()

    def wrap(self, view: View, touched: Iterable[str], network: bool) -> tuple[str, ...]:
        """Raises `ToolError` if commands cannot be confined to the draft."""
        if not self.mechanism:
            raise ToolError(self.no_sandbox)
        rules, inside = self._access.rules, view.inside
        if not self._caches:
            if store := self._access.temporary_layer:
                assert self.namespaces
                self.namespaces.mount(Layer(self.scratch.temporary, store, self.scratch.temporary))
            self._caches = Caches(self.scratch.top / "caches", self.namespaces)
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
            variables=dict(view.variables)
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
