import asyncio
import subprocess
import sys
import threading

import pytest

from rig.trees import plant
from smith_tui.model.changes import ChangeSet, FileChange, FileState
from smith_tui.workspace import watcher


@pytest.fixture
def changes(project):
    plant(project, {"a": "a"})
    return ChangeSet.of(
        FileChange(project / "a", FileState(b"a"), FileState(b"A")),
        FileChange(project / "x/y/n", None, FileState(b"n")),
    )


@pytest.fixture
def looks(monkeypatch):
    """Gets an item after each comparison with the disk. Polling is off, so only a hint causes one."""
    queue, compare = [], watcher.stale_paths
    monkeypatch.setattr(watcher, "POLL_SECONDS", 3600)
    monkeypatch.setattr(watcher, "stale_paths", lambda changes: (compare(changes), queue.append(1))[0])
    return queue


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.01)


async def test_change_before_the_watch_starts_is_noticed(project, changes, looks):
    plant(project, {"a": "mine"})
    assert await asyncio.wait_for(watcher.changed(changes), 30) == (project / "a",)


async def test_only_different_content_counts(project, changes, looks):
    task = asyncio.create_task(watcher.changed(changes))
    await until(lambda: len(looks) >= 2)
    plant(project, {"saved": "a"})
    (project / "saved").replace(project / "a")
    await until(lambda: len(looks) >= 3)
    assert not task.done()
    plant(project, {"a": "mine"})
    assert await asyncio.wait_for(task, 30) == (project / "a",)


async def test_file_in_a_folder_that_did_not_exist_is_noticed(project, changes, looks):
    task = asyncio.create_task(watcher.changed(changes))
    await until(lambda: len(looks) >= 2)
    plant(project, {"ready/y/n": "mine"})
    (project / "ready").rename(project / "x")
    assert await asyncio.wait_for(task, 30) == (project / "x/y/n",)


async def test_polls_where_the_watcher_cannot_run(project, changes, looks, monkeypatch):
    monkeypatch.setitem(sys.modules, "watchfiles", None)
    monkeypatch.setattr(watcher, "POLL_SECONDS", 0.01)
    task = asyncio.create_task(watcher.changed(changes))
    await until(lambda: len(looks) >= 2)
    plant(project, {"a": "mine"})
    assert await asyncio.wait_for(task, 30) == (project / "a",)


async def test_cancelling_ends_the_watch(changes, looks):
    task = asyncio.create_task(watcher.changed(changes))
    await until(lambda: len(looks) >= 2)
    task.cancel()
    await until(lambda: task.cancelled() and not any(thread.name == "watcher" for thread in threading.enumerate()))


def test_process_exits_cleanly_during_a_watch(project):
    script = """
import asyncio, pathlib
from smith_tui.model.changes import ChangeSet, FileChange, FileState
from smith_tui.workspace.watcher import changed
async def main():
    task = asyncio.create_task(changed(ChangeSet.of(FileChange(pathlib.Path.cwd() / "n", None, FileState(b"n")))))
    await asyncio.wait([task], timeout=0.4)
asyncio.run(main())
"""
    result = subprocess.run([sys.executable, "-c", script], cwd=project, capture_output=True, timeout=60)
    assert (result.returncode, result.stderr) == (0, b"")
