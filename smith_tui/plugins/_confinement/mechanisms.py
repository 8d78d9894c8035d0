"""The ways to confine a command, and finding one that works here by trying it."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from smith_tui.api import ToolError
from smith_tui.plugins._confinement.bubblewrap import Bubblewrap
from smith_tui.plugins._confinement.namespaces import LAUNCH
from smith_tui.plugins._confinement.policy import Policy
from smith_tui.plugins._confinement.scratch import Scratch

_PATIENCE = 20
_NOT_INSTALLED = "it is not installed (apt install bubblewrap, or dnf install bubblewrap)"


@dataclass(frozen=True)
class Landlock:
    scratch: Scratch
    name = "Landlock"
    shortfall = "Landlock cannot protect .git or .smith, or hide denied files inside the project."

    @property
    def temporary(self) -> Path:
        return self.scratch.temporary

    def wrap(self, policy: Policy) -> tuple[str, ...]:
        roots = (policy.folder, *policy.writable, self.scratch.temporary)
        rules = {
            "writable": [str(root) for root in roots],
            "hidden": [str(path) for path in policy.hidden if not any(map(path.is_relative_to, roots))],
            "network": policy.network or bool(policy.namespaces),
            "temporary": str(self.scratch.temporary),
        }
        landlock = sys.executable, "-IS", str(Path(__file__).with_name("landlock.py")), json.dumps(rules)
        return (*LAUNCH, *launching, "--", *landlock) if (launching := policy.launching()) else landlock


@dataclass(frozen=True)
class Seatbelt:
    scratch: Scratch
    name = "sandbox-exec"
    shortfall = "Smith's use of sandbox-exec is untested."

    @property
    def temporary(self) -> Path:
        return self.scratch.temporary

    def wrap(self, policy: Policy) -> tuple[str, ...]:
        """Of two rules the later counts. Paths are parameters, so that none is read as part of the profile."""
        paths: list[Path] = []

        def rule(verdict: str, kind: str, places: Sequence[Path]) -> str:
            filters = [f'({kind} (param "P{len(paths) + number}"))' for number in range(len(places))]
            paths.extend(places)
            return f"({verdict} {' '.join(filters)})" if places else ""

        kept = (*policy.protected, *policy.reserved)
        roots = (policy.folder, *policy.writable, self.scratch.temporary)
        around = [path for path in policy.hidden if any(path in root.parents for root in roots)]
        profile = [
            "(version 1) (allow default) (deny file-write* network* appleevent-send lsopen job-creation signal)",
            "(allow signal (target same-sandbox))",
            '(allow file-write* (regex #"^/dev/(null|zero|ptmx|dtracehelper|tty.*|fd/.*)$"))',
            rule("deny file-read-data", "subpath", around),
            rule("allow file-read-data file-write*", "subpath", roots),
            rule("deny file-write*", "subpath", kept),
            rule("deny file-write-unlink", "literal", sorted({parent for path in kept for parent in path.parents})),
            rule("deny file-read* file-write*", "subpath", [path for path in policy.hidden if path not in around]),
        ]
        if policy.network:
            profile.append('(allow network* (local ip) (remote ip) (literal "/private/var/run/mDNSResponder"))')
        parameters = [f"-DP{number}={path}" for number, path in enumerate(paths)]
        variables = {**policy.variables, "TMPDIR": str(self.scratch.temporary)}
        words = [word for name, value in variables.items() if not value for word in ("-u", name)]
        words += [f"{name}={value}" for name, value in variables.items() if value]
        return "/usr/bin/sandbox-exec", "-p", "\n".join(profile), *parameters, "/usr/bin/env", *words


Mechanism: TypeAlias = Bubblewrap | Landlock | Seatbelt


def choose(scratch: Scratch, only: str = "") -> tuple[Mechanism, str]:
    """The best that works, and why a better one does not. Raises `ToolError` if there is none. Blocking."""
    failures: dict[str, str] = {}
    if sys.platform != "darwin" and only in ("", "bubblewrap") and not shutil.which("bwrap"):
        failures[Bubblewrap.name] = _NOT_INSTALLED

    def told() -> str:
        return " ".join(f"{name} cannot be used: {why}." for name, why in failures.items())

    for mechanism in _candidates(scratch):
        if only in ("", mechanism.name.lower()):
            if not (why := failure_of(mechanism.wrap(Policy(scratch.stand_in)), scratch.stand_in)):
                return mechanism, "" if mechanism.name in failures else told()
            failures[mechanism.name] = why
    raise ToolError(told() or f"This system has no {only}.")


def failure_of(wrap: Sequence[str], folder: Path) -> str:
    """Why a command that does nothing fails under `wrap`. Empty if it does not. Blocking."""
    try:
        trial = subprocess.run(
            [*wrap, "/bin/sh", "-c", ":"], cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, timeout=_PATIENCE
        )
    except subprocess.TimeoutExpired:
        return f"it did not start within {_PATIENCE} seconds"
    except OSError as error:
        return str(error)
    if not trial.returncode:
        return ""
    said = trial.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    return said.split("not run: ")[-1].removeprefix("bwrap: ").rstrip(".") or f"exit status {trial.returncode}"


def _candidates(scratch: Scratch) -> Iterator[Mechanism]:
    if sys.platform == "darwin":
        yield Seatbelt(scratch)
    else:
        if program := shutil.which("bwrap"):
            if os.geteuid() == 0:
                yield Bubblewrap(os.path.abspath(program), scratch, as_root=True)
            yield Bubblewrap(os.path.abspath(program), scratch)
        yield Landlock(scratch)
