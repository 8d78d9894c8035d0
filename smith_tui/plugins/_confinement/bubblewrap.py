"""A policy as arguments for bubblewrap."""

import os
import shlex
import shutil
import stat
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from smith_tui.plugins._confinement.namespaces import LAUNCH
from smith_tui.plugins._confinement.policy import Policy, real
from smith_tui.plugins._confinement.scratch import Scratch

Mount = tuple[Path, list[str]]
"""A place, and the arguments that go before it."""

_TMP, _RUN = Path("/tmp"), Path("/run")
_NEEDED_IN_RUN = ("current-system", "opengl-driver", "systemd/resolve", "resolvconf", "NetworkManager/resolv.conf")
_ROOT_KEEPS = ("CAP_CHOWN", "CAP_DAC_OVERRIDE", "CAP_FOWNER")
"""Without these, root could not work in a project that belongs to somebody else."""


@dataclass(frozen=True)
class Bubblewrap:
    program: str
    scratch: Scratch
    as_root: bool = False
    """It uses root's own right to make namespaces, and no user namespace."""
    name = "bubblewrap"
    shortfall = ""
    temporary = _TMP
    """What commands call their temporary folder."""

    def wrap(self, policy: Policy) -> tuple[str, ...]:
        """Blocking."""
        proc = policy.namespaces and policy.namespaces.proc
        launch = [*LAUNCH, *policy.launching(*(["pid_for_children"] if proc else []))]
        for folder in policy.reserved:
            launch += ["--reserve", str(folder), str(self.scratch.lock)]
        options = ["--unshare-ipc", "--cap-drop", "ALL", "--setenv", "TMPDIR", str(_TMP)]
        options += [] if proc else ["--unshare-pid"]
        options += (
            [word for kept in _ROOT_KEEPS for word in ("--cap-add", kept)] if self.as_root else ["--unshare-user"]
        )
        options += [] if policy.network or policy.namespaces else ["--unshare-net"]
        mounts = sorted(dict(self._mounts(policy)).items(), key=lambda mount: len(mount[0].parts))
        for place, before in mounts:
            options += [*before, str(place)]
        # Folders made only to mount on would otherwise take writes, and lose them without a word.
        for place, before in mounts:
            options += ["--remount-ro", str(place)] if before[-1] == "--tmpfs" else []
        return (*self._shortcut(policy, (*launch, "--bubblewrap", self.program)), *options, "--")

    def _shortcut(self, policy: Policy, launch: tuple[str, ...]) -> tuple[str, ...]:
        """Starting Python would double what a command costs, so nsenter does its work wherever it can.

        It cannot for a command with a terminal, or one whose $PWD does not name its folder.
        """
        namespaces, bash = policy.namespaces, shutil.which("bash")
        if policy.reserved or not (bash and namespaces and (nsenter := namespaces.nsenter(policy.network))):
            return launch
        quick = [*nsenter, self.program]
        for name, value in policy.variables.items():
            quick += ["--setenv", name, value] if value else ["--unsetenv", name]
        script = (
            f'if [ -t 0 ] || ! [ "$PWD" -ef . ]; then exec {shlex.join(launch)} "$@"; fi; '
            f'exec {shlex.join(quick)} --chdir "${{PWD#{namespaces.root}}}" "$@"'
        )
        return bash, "--norc", "-pc", script, "bash"

    def _mounts(self, policy: Policy) -> Iterator[Mount]:
        """Of two for one place, the later counts."""
        roots = (policy.folder, *policy.writable)
        yield Path("/"), ["--ro-bind", "/"]
        yield Path("/dev"), ["--dev"]
        proc = policy.namespaces and policy.namespaces.proc
        yield Path("/proc"), ["--bind", str(proc)] if proc else ["--proc"]
        for name in ("sys", "sysrq-trigger", "irq", "bus"):
            yield Path("/proc", name), ["--ro-bind-try", f"/proc/{name}"]
        yield _TMP, ["--bind", str(self.scratch.temporary)]
        if _RUN.exists():
            yield _RUN, ["--tmpfs"]
        needed = [path for path in _still_needed(policy.readable) if not _is_within(real(path), roots)]
        yield from ((path, ["--ro-bind-try", str(path)]) for path in needed)
        yield from ((root, ["--bind", str(root)]) for root in roots)
        # A mount point cannot be renamed, so nothing can be put in the place of a protected path's folders.
        above = {parent for path in (*policy.protected, *policy.reserved) for parent in path.parents}
        for parent in sorted(above.difference(roots)):
            if _is_within(parent, roots) and not _is_within(parent, policy.protected):
                yield parent, ["--bind", str(parent)]
        yield from ((path, ["--ro-bind", str(path)]) for path in policy.protected)
        yield from ((path, ["--ro-bind", str(self.scratch.stand_in)]) for path in policy.reserved)
        sockets = [path for path in _sockets() if not _is_within(path, (*roots, Path("/dev"), *policy.hidden))]
        for path in (*policy.hidden, *sockets):
            if _is_within(path, (*roots, *needed)) or not _is_within(path, (_TMP, _RUN)):
                empty = ["--perms", "0111" if any(path in root.parents for root in roots) else "0000", "--tmpfs"]
                yield path, empty if os.path.isdir(policy.seen(path)) else ["--ro-bind", os.devnull]


def _is_within(path: Path, folders: tuple[Path, ...]) -> bool:
    return any(map(path.is_relative_to, folders))


def _still_needed(readable: tuple[Path, ...]) -> list[Path]:
    """What programs need of the two folders that are replaced: a home, an environment, a name server."""
    programs = [Path(entry) for entry in os.get_exec_path() if entry.startswith((f"{_TMP}/", f"{_RUN}/"))]
    paths = [Path.home(), *readable, *programs, *(path.parent for path in programs if path.name == "bin")]
    paths += [real("/etc/resolv.conf"), *(_RUN / name for name in _NEEDED_IN_RUN)]
    inside = {path for path in paths if str(path).startswith((f"{_TMP}/", f"{_RUN}/")) and os.path.exists(path)}
    return sorted(path for path in inside if inside.isdisjoint(path.parents))


def _sockets() -> set[Path]:
    """Where other programs listen. A read-only mount does not stop a command from asking them to act for it."""
    found = set()
    with suppress(OSError), open("/proc/net/unix", errors="surrogateescape") as table:
        for name in {line.rstrip("\n").split(maxsplit=7)[-1] for line in table}:
            with suppress(OSError):
                if name.startswith("/") and stat.S_ISSOCK(os.stat(name).st_mode):
                    found.add(real(name))
    return found
