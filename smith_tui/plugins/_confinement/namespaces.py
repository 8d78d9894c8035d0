"""Namespaces that last from one command to the next, kept open by a process that runs `holder.py`."""

import errno
import json
import os
import select
import shutil
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from smith_tui.plugins._confinement.scratch import remove

LAUNCH = sys.executable, "-IS", str(Path(__file__).with_name("launch.py"))
_PATIENCE = 30


@dataclass(frozen=True)
class Layer:
    """An overlay that shows `lower` at `target`, and keeps what is written to it in `store`."""

    lower: Path
    store: Path
    target: Path
    durable: bool = False
    """It is written through to the disk when a program asks for that, and when it is unmounted."""

    @property
    def upper(self) -> Path:
        return self.store / "upper"


class Namespaces:
    """All methods block, and raise `OSError` with a reason."""

    def __init__(self, proc: Path | None = None, keep_open: Sequence[int] = ()) -> None:
        """With `proc`, commands also share their processes. The holder has `keep_open` until it has cleared up."""
        if sys.platform != "linux":
            raise OSError("only Linux has namespaces")
        self.proc, self._nsenter = proc, shutil.which("nsenter")
        if proc:
            proc.mkdir(exist_ok=True)
        self._asking = threading.Lock()
        self._holder = subprocess.Popen(
            [sys.executable, "-IS", Path(__file__).with_name("holder.py"), *([proc] if proc else [])],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            cwd="/",
            env={name: value for name, value in os.environ.items() if name.startswith(("LD_", "LC_", "LANG"))},
            pass_fds=keep_open,
            start_new_session=True,
        )
        self.root = Path(f"/proc/{self._holder.pid}/root")
        """Its files, from outside. The holder is not reaped before `close`, so its id cannot pass to a stranger."""
        try:
            self._hear()
        except OSError:
            self.close()
            raise

    def entering(self, *kinds: str) -> tuple[str, ...]:
        """Arguments for `launch.py`: the user and mount namespaces, and these."""
        return "--enter", str(self._holder.pid), ",".join(("user", "mnt", *kinds))

    def nsenter(self, network: bool) -> tuple[str, ...]:
        """A prefix whose children are in all of them but, with `network`, that one. Empty if there is none."""
        if not (self.proc and self._nsenter):
            return ()
        held = self.root.with_name("ns")
        is_shared = os.path.samefile(held / "user", "/proc/self/ns/user")
        kinds = [*([] if is_shared else ["-U", "--preserve-credentials"]), "-m", *([] if network else ["-n"])]
        return self._nsenter, "-t", str(self._holder.pid), *kinds, f"-p{held}/pid_for_children", "-F", "--"

    def mount(self, *layers: Layer) -> None:
        """Each takes the place of an earlier one at its target."""
        for layer in layers:
            remove(work := layer.store / "work")
            work.mkdir(parents=True, exist_ok=True)
            try:  # Without these attributes an overlay mounts, but cannot replace a folder.
                os.setxattr(work, "user.smith", b"")
            except OSError as error:
                if error.errno != errno.ENOTSUP:
                    raise
                raise OSError(f"{layer.store} cannot hold extended attributes: {error.strerror}") from None
            layer.upper.mkdir(exist_ok=True)
            layer.upper.chmod(layer.lower.stat().st_mode | 0o700)
        self._ask([[*map(str, (it.lower, it.upper, it.store / "work", it.target)), it.durable] for it in layers])

    def refresh(self) -> None:
        """Have the overlays show files that were made or replaced under them."""
        self._ask([])

    def close(self) -> None:
        """End every process in them, which unmounts the overlays."""
        assert self._holder.stdin
        assert self._holder.stdout
        with self._asking:
            self._holder.stdin.close()
            with suppress(subprocess.TimeoutExpired):
                self._holder.wait(_PATIENCE)
            self._holder.kill()
            self._holder.wait()
            self._holder.stdout.close()

    def _ask(self, request: object) -> None:
        assert self._holder.stdin
        with self._asking:
            with suppress(BrokenPipeError):
                self._holder.stdin.write(json.dumps(request).encode() + b"\n")
            self._hear()

    def _hear(self) -> None:
        assert self._holder.stdout
        waiting = select.poll()
        waiting.register(self._holder.stdout, select.POLLIN)
        if not waiting.poll(_PATIENCE * 1000):
            raise OSError(f"the process that holds its namespaces gave no answer in {_PATIENCE} seconds")
        if (line := self._holder.stdout.readline()) != b"\n":
            raise OSError(os.fsdecode(line).strip() or "the process that held its namespaces has ended")
