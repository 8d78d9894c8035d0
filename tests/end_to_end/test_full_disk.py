"""Undo on a disk that is really full, whether it holds the project, Smith's data or both."""

import random

import pytest

from rig.scripted_model import Reply
from rig.small_disk import SmallDisk
from rig.smith import bash

ANYWHERE = pytest.mark.parametrize("holding", ["project", "home", "project and home"])
LARGE = random.Random(0).randbytes(300_000)


@pytest.fixture
def disk(tmp_path):
    with SmallDisk(tmp_path / "disk", megabytes=4) as disk:
        yield disk


def undo(screen, outcome="Undone"):
    screen.submit("/undo")
    screen.review()
    screen.press("y")
    screen.see(outcome)


@ANYWHERE
def test_undo_that_frees_the_space_it_needs_lands_after_a_restart(disk, holding):
    smith = disk.smith(holding)
    smith.write(before := {"deleted": LARGE, "overwritten": LARGE[::-1], "sub/small": b"precious\n"})
    smith.ok(bash("rm -r deleted sub; head -c 300000 /dev/zero > overwritten; head -c 400000 /dev/urandom > new"))
    disk.fill()
    with smith.screen(prompt=None, flags=["-c"]) as screen:
        screen.see("FINIS")
        undo(screen)
    assert smith.tree() == before


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize("holding", ["project", "project and home"])
def test_command_that_filled_the_disk_is_undone(disk, holding, restart):
    smith = disk.smith(holding)
    smith.write(before := {"deleted": LARGE, "small": b"precious\n"})
    with smith.screen(bash("rm deleted; echo spoilt > small; cat /dev/urandom > junk"), mode="auto") as screen:
        screen.see("FINIS")
        screen.quit() if restart else undo(screen)
    if restart:
        with smith.screen(prompt=None, flags=["-c"]) as screen:
            screen.see("junk")
            undo(screen)
    assert smith.tree() == before


def test_undo_that_does_not_fit_changes_nothing_and_lands_once_there_is_room(disk):
    smith = disk.smith("project")
    smith.write(before := {"deleted": LARGE, "small": b"precious\n"})
    with smith.screen(bash("rm deleted; echo spoilt > small; echo new > new"), Reply("over"), mode="auto") as screen:
        screen.see("over")
        after = smith.tree()
        disk.fill()
        undo(screen, "device.")  # one word of "No space left on device.", which may be wrapped
        assert smith.tree() == after
        disk.make_room()
        undo(screen)
    assert smith.tree() == before
