"""What the undo history costs: for each command, at the start, and to the event loop while it gathers.

Run: python tests/benchmarks/tracking.py [FILES]
The sides of each ratio take turns, and the least time of each counts, so that other load matters little.
"""

import asyncio
import os
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from smith_tui.settings.schema import UndoSettings
from smith_tui.workspace.history.history import History

ROUNDS = 15
COMMIT = "git init -q . && git add -A && git -c user.name=t -c user.email=t@example.com -c gc.auto=0 commit -qm start"


def plant(folder, files):
    """Twenty files of about 500 bytes to a folder."""
    for number in range(files):
        parent = folder / f"part{number // 1000}" / f"module{number // 20}"
        if number % 20 == 0:
            parent.mkdir(parents=True)
        (parent / f"file{number}.py").write_text(f"value = {number}\n" * 36)
    return folder


def open_history(folder, store):
    limits = UndoSettings()
    sizes = limits.max_megabytes * 2**20, limits.max_days, limits.max_file_megabytes * 2**20
    return closing(History(folder, store, *sizes))


def timed(function):
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


async def tracking(history, change=None):
    """The time that one command waits, before and after."""
    start = time.perf_counter()
    mark = await history.begin()
    own = timed(lambda: change.write_text(f"{start}\n")) if change else 0
    tracked = await history.end(mark)
    assert len(tracked.files) == bool(change)
    return time.perf_counter() - start - own


async def gathering(history):
    """How long it takes, and how late a timer of 2 ms fires meanwhile: the median, 99th percentile and worst."""
    start, lateness = time.perf_counter(), []
    history.start()
    while not history.ready or not lateness:
        asleep = time.perf_counter()
        await asyncio.sleep(0.002)
        lateness.append(time.perf_counter() - asleep - 0.002)
    lateness.sort()
    late = "/".join(f"{lateness[int(share * (len(lateness) - 1))] * 1000:.1f}" for share in (0.5, 0.99, 1))
    return f"{time.perf_counter() - start:.2f} s, timers late by {late} ms (median/99%/worst)"


async def per_command(project, store, label):
    subprocess.run(COMMIT, shell=True, cwd=project, check=True)
    for start in ("first", "later"):
        with open_history(project, store) as history:
            print(f"{label}, gathering at a {start} start: {await gathering(history)}")
    time.sleep(1)  # git reads again what is as new as its index
    git, idle, changing = [], [], []
    with open_history(project, store) as history:
        for _ in range(ROUNDS):
            git.append(timed(lambda: subprocess.run(["git", "status"], cwd=project, check=True, capture_output=True)))
            idle.append(await tracking(history))
            changing.append(await tracking(history, project / "part0/module0/file0.py"))
        print(f"{label}, git status: {min(git) * 1000:.1f} ms")
        for kind, times in (("nothing", idle), ("a file", changing)):
            print(
                f"{label}, command that changes {kind}: {min(times) * 1000:.1f} ms, {min(times) / min(git):.2f} x git"
            )
        for sentence in history.limits()[1:]:
            print(f"{label}: {sentence}")


async def at_home(full, scratch):
    empty = scratch / "empty"
    empty.mkdir()
    times = {full: [], empty: []}
    for number in range(ROUNDS):
        for home, taken in times.items():
            os.environ["HOME"] = str(home)
            start = time.perf_counter()
            with open_history(home, scratch / f"store-{home.name}-{number}") as history:
                await tracking(history)
                taken.append(time.perf_counter() - start)
    big, small = min(times[full]), min(times[empty])
    print(f"start to first command in a home folder: {big * 1000:.1f} ms, {big / small:.2f} x an empty one")


async def main(files):
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name).resolve()
        os.environ["HOME"] = str(scratch)
        await per_command(plant(scratch / "tiny", 10), scratch / "tiny-store", "10 files")
        await per_command(plant(scratch / "home/project", files), scratch / "store", f"{files:,} files")
        await at_home(scratch / "home", scratch)


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1]) if sys.argv[1:] else 50_000))
