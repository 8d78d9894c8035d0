"""Which mechanism drafts get here, why, and how to get the better one."""

import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from smith_tui.plugins._confinement.repository import repository_of
from smith_tui.plugins._confinement.scratch import remove
from smith_tui.plugins.drafts.confinement import Access, Confinement
from smith_tui.plugins.drafts.options import Options
from smith_tui.plugins.drafts.overlay import Overlay
from smith_tui.plugins.drafts.record import Record, Saved

_SWITCHES = {
    "kernel.apparmor_restrict_unprivileged_userns": ("1", "0"),
    "kernel.unprivileged_userns_clone": ("0", "1"),
    "user.max_user_namespaces": ("0", "15000"),
}
"""Each with the value that forbids user namespaces, and one that allows them."""


def diagnose(project: Path, data_folder: Path, options: Options) -> tuple[bool, str]:
    """Whether drafts work at their best, and what was found. It tries a mount, and copies nothing. Blocking."""
    try:
        place = next(folder for folder in (data_folder, *data_folder.parents) if folder.exists())
        top = Path(tempfile.mkdtemp(prefix="smith-draft-", dir=place)).resolve()
        try:
            why, confinement = try_overlay(project, top)
        finally:
            remove(top)
    except OSError as error:
        return False, f"none can be kept in {data_folder}: {error.strerror}."
    if options.mechanism == "copy":
        found, why = "copy, as the settings say.", ""
    elif why and options.mechanism:
        found = f"none. The settings ask for an overlay, which cannot be used: {why}. {_advice(why)}"
    else:
        found = f"copy. {why_a_copy(why)}" if why else "overlay."
    if confinement.mechanism:
        found += f" Commands are confined by {confinement.mechanism.name}."
    return not (why or confinement.shortfall), " ".join(f"{found} {confinement.shortfall}".split())


def try_overlay(project: Path, top: Path) -> tuple[str, Confinement]:
    """Why a draft in the empty folder `top` could not be an overlay, and what would confine it. Blocking."""
    confinement = Confinement(top, project, Access(), ())
    saved = Saved(top, Record(title="", conversation="", project=str(project), created=time.time()))
    try:
        if not confinement.namespaces:
            return confinement.no_namespaces, confinement
        Overlay(top, project, repository_of(project), saved).mount(confinement.namespaces, durable=False)
    except OSError as error:
        return str(error), confinement
    finally:
        confinement.close()
    return "", confinement


def why_a_copy(why: str) -> str:
    return f"A draft is a copy of the project here, since an overlay cannot be used: {why}. {_advice(why)}".strip()


def _advice(why: str) -> str:
    if sys.platform != "linux" or "another file system" in why:
        return ""
    if "inside the project" in why or "extended attributes" in why:
        return "To get one, set XDG_DATA_HOME to a folder outside the project, on a disk such as ext4, XFS or Btrfs."
    for name, (forbids, allows) in _SWITCHES.items():
        with suppress(OSError):
            if Path("/proc/sys", *name.split(".")).read_text().strip() == forbids:
                return f"To get one, allow user namespaces: sudo sysctl {name}={allows}"
    return (
        "It needs Linux 5.11, user namespaces (which a container's default seccomp profile forbids), "
        "and XDG_DATA_HOME on a local disk that is no overlay itself."
    )
