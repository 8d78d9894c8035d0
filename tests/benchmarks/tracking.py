"""What the undo history costs: for each command, at the start, and to the event loop while it gathers.

Run: python tests/benchmarks/tracking.py [FILES]
The sides of each ratio take turns, and the least time of each counts, so that other load matters little.
"""

import asyncio
import contextlib
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from smith_tui.conversation.conversation import Conversation
from smith_tui.gate.authorship import Watch
from smith_tui.gate.timeline import Timeline
from smith_tui.model.actions import Command
from smith_tui.permissions.permissions import Permissions
from smith_tui.settings.load import load
from smith_tui.settings.paths import Paths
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


@contextlib.asynccontextmanager
async def open_timeline(folder, store):
    limits, paths, conversation = UndoSettings(), Paths.of(folder), Conversation()
    sizes = limits.max_megabytes * 10**6, limits.max_days, limits.max_file_megabytes * 10**6
    permissions = Permissions(load(paths, {}).settings, paths, conversation)
    timeline = Timeline(History(folder, store, *sizes), conversation, permissions)
    yield timeline, conversation
    await timeline.close()


def clocks():
    """The time on the wall, and the CPU time of this process and its children."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter(), time.process_time() + children.ru_utime + children.ru_stime


def since(start):
    return [now - then for now, then in zip(clocks(), start, strict=True)]


def least(times):
    return [min(column) * 1000 for column in zip(*times, strict=True)]


def git_status(project):
    start = clocks()
    subprocess.run(["git", "status"], cwd=project, check=True, capture_output=True)
    return since(start)


async def tracking(timeline, conversation, change=None, pause=0.1):
    """What one command waits for, before and after. The pause stands for the model's reply."""
    await asyncio.sleep(pause)
    start, recorded = clocks(), len(conversation.entries)
    async with timeline.watching(Watch(Command("make", timeline.history.folder), "call")):
        if change:
            change.write_text(f"{start}\n")
    assert len(conversation.entries) - recorded == bool(change)
    return since(start)


async def gathering(history):
    """What it takes, and how late a timer of 2 ms fires meanwhile: the median, 99th percentile and worst."""
    start, lateness = time.perf_counter(), []
    others = time.process_time() - time.thread_time()
    history.start()
    while not history.ready or not lateness:
        asleep = time.perf_counter()
        await asyncio.sleep(0.002)
        lateness.append(time.perf_counter() - asleep - 0.002)
    lateness.sort()
    late = "/".join(f"{lateness[int(share * (len(lateness) - 1))] * 1000:.1f}" for share in (0.5, 0.99, 1))
    used = time.process_time() - time.thread_time() - others
    return f"{time.perf_counter() - start:.2f} s ({used:.2f} s of CPU), timers late by {late} ms (median/99%/worst)"


async def per_command(project, store, label):
    subprocess.run(COMMIT, shell=True, cwd=project, check=True)
    for start in ("first", "later"):
        async with open_timeline(project, store) as (timeline, _):
            print(f"{label}, gathering at a {start} start: {await gathering(timeline.history)}")
    time.sleep(1)  # git reads again what is as new as its index
    git, idle, changing = [], [], []
    async with open_timeline(project, store) as opened:
        for _ in range(ROUNDS):
            git.append(git_status(project))
            idle.append(await tracking(*opened))
            changing.append(await tracking(*opened, project / "part0/module0/file0.py"))
        git_wall, git_cpu = least(git)
        print(f"{label}, git status: {git_wall:.1f} ms, {git_cpu:.1f} ms of CPU")
        for kind, (wall, cpu) in (("nothing", least(idle)), ("a file", least(changing))):
            ratios = f"{wall:.1f} ms ({wall / git_wall:.2f} x git), {cpu:.1f} ms of CPU ({cpu / git_cpu:.2f} x git)"
            print(f"{label}, command that changes {kind}: {ratios}")
        for sentence in opened[0].history.gaps():
            print(f"{label}: {sentence}")


async def at_home(full, scratch):
    empty = scratch / "empty"
    empty.mkdir()
    times = {full: [], empty: []}
    for number in range(ROUNDS):
        for home, taken in times.items():
            os.environ["HOME"] = str(home)
            start = time.perf_counter()
            async with open_timeline(home, scratch / f"store-{home.name}-{number}") as opened:
                await tracking(*opened, pause=0)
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
