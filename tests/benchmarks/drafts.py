"""What a draft costs: to start, for each command, and to find its changes.

Run: PYTHONPATH=tests python tests/benchmarks/drafts.py [FILES]
The sides of each ratio take turns, and the median of each counts, so that other load matters little.
"""

import asyncio
import contextlib
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import psutil
from tracking import COMMIT, plant

from rig.assistant import assistant
from rig.scripted_model import Reply
from rig.smith import bash
from smith_tui.plugins.drafts.options import Options
from smith_tui.plugins.drafts.store import Drafts
from smith_tui.settings.paths import Paths

CALLS, ROUNDS, STARTS = 10, 7, 3


async def in_turns(rounds, **sides):
    """Each side gives the seconds that it took. The medians, in milliseconds."""
    times = {name: [] for name in sides}
    for _ in range(rounds):
        for name, side in sides.items():
            times[name].append(await side())
    return {name: statistics.median(each) * 1000 for name, each in times.items()}


async def timed(work):
    start = time.perf_counter()
    await work
    return time.perf_counter() - start


def new_draft(project, mechanism):
    return Drafts(Paths.of(project).plugin_data("drafts"), project, Options(mechanism=mechanism)).create("", "")


async def start(project, mechanism):
    begun = time.perf_counter()
    await (draft := new_draft(project, mechanism)).open()
    taken = time.perf_counter() - begun
    draft.remove()
    return taken


async def worktree(project):
    add = ["git", "worktree", "add", "-qf", "--detach", tree := project.with_name("worktree")]
    taken = await timed(asyncio.to_thread(subprocess.run, add, cwd=project, check=True))
    shutil.rmtree(tree)
    return taken


async def commands(project):
    """The whole of a call that runs `true`, from one request to the next."""
    turns = [*[bash("true")] * CALLS, Reply("done")] * (ROUNDS + 1)
    async with assistant(project, *turns, mode="auto") as auto, assistant(project, *turns, mode="draft") as draft:
        await auto.say()
        await draft.say()
        times = await in_turns(ROUNDS, auto=lambda: timed(auto.say()), draft=lambda: timed(draft.say()))
        assert {event.status for bench in (auto, draft) for event in bench.of("call_ended")} == {"done"}
    return {name: each / CALLS for name, each in times.items()}


@contextlib.asynccontextmanager
async def changed(project, count):
    """Yields a side that times `changes`."""
    await (draft := new_draft(project, "overlay")).open()
    for path in sorted(project.glob("part0/*/*.py"))[:count]:
        draft.place_of(path).write_text("changed\n")
    assert len(draft.changes().changes.changes) == count
    yield lambda: timed(asyncio.to_thread(draft.changes))
    draft.remove()


async def memory(project):
    await (draft := new_draft(project, "overlay")).open()
    holder = psutil.Process(int(draft.folder.parts[2]))
    held = sum(each.memory_full_info().pss for each in (holder, *holder.children()))
    draft.remove()
    return held / 10**6


async def main(top, files):
    small, large = plant(top / "small", 50), plant(top / "large", files)
    for project in (small, large):
        subprocess.run(COMMIT, shell=True, cwd=project, check=True)
    print(f"{files:,} files against 50; load {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")

    for name, project in ("50", small), (f"{files:,}", large):
        each = await commands(project)
        ratio = each["draft"] / each["auto"]
        print(f"A command among {name}: {each['draft']:.1f} ms, {ratio:.2f} times {each['auto']:.1f} ms in auto mode")

    async with changed(small, 10) as few, changed(large, 10) as same, changed(large, 1000) as many:
        each = await in_turns(ROUNDS, few=few, same=same, many=many)
    print(f"Finding 10 changes: {each['few']:.1f} ms among 50, {each['same']:.1f} ms among {files:,}")
    print(f"Finding 1,000 changes among {files:,}: {each['many']:.0f} ms")
    print(f"An open draft's own processes: {await memory(large):.1f} MB (PSS)")

    sides = {"small": partial(start, small, "overlay"), "large": partial(start, large, "overlay")}
    each = await in_turns(STARTS, **sides, git=partial(worktree, large), copy=partial(start, large, "copy"))
    print(f"git worktree add: {each['git']:.0f} ms")
    print(f"Starting an overlay: {each['small']:.0f} ms among 50, {each['large']:.0f} ms among {files:,}")
    print(f"  that is {each['large'] / each['git']:.3f} of git worktree add")
    print(f"Starting a copy: {each['copy']:.0f} ms, {each['copy'] / each['git']:.2f} times git worktree add")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        (home := Path(folder).resolve() / "home").mkdir()
        for variable in [name for name in os.environ if name.startswith(("XDG_", "SMITH_"))]:
            del os.environ[variable]
        os.environ["HOME"] = str(home)
        asyncio.run(main(home.parent, int(sys.argv[1]) if sys.argv[1:] else 50_000))
