"""What undo does not cover is said, and is never made worse."""

import os
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from rig.trees import plant, tree
from rig.turns import MEGABYTE
from smith_tui.model.changes import digest
from smith_tui.model.errors import SmithError
from smith_tui.workspace.history import survey, wording
from smith_tui.workspace.history.store import Store, StoreError

SAMPLE = Path(__file__).parents[2] / "formats/history-1.sqlite"


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path / "data/history", MEGABYTE, 30)) as store:
        yield store


def change_store(store, statement):
    with closing(sqlite3.connect(store.path)) as database, database:
        database.execute(statement)


async def test_ignored_files_are_never_copied_and_their_loss_is_said(project, open_turns, store):
    plant(project, {".gitignore": ".env\nbuild/\n", ".env": "secret", "build/out": "x", "node_modules/a": "x"})
    tracked = await open_turns().run("rm -r .env build node_modules")
    assert tracked.files == ()
    assert tracked.uncovered == ("Undo cannot take back what happened to build, node_modules, .env (ignored).",)
    assert store.get(digest(b"secret")) is None


async def test_file_moved_out_of_an_ignored_place_is_not_deleted_by_undo(project, open_turns):
    plant(project, {".gitignore": ".env\n", ".env": "only copy", "a": "1"})
    turns = open_turns()
    await turns.run("mv .env env.txt; echo 2 > a")
    assert "env.txt" in " ".join(turns.undo().warnings)
    assert (project / "env.txt").read_text() == "only copy"


async def test_deleting_a_file_that_was_moved_in_is_warned_of(project, open_turns):
    plant(project.parent, {"elsewhere": "only copy"})
    os.utime(project.parent / "elsewhere", (1, 1))
    turns = open_turns()
    await turns.run("mv ../elsewhere .")
    assert "may be the only copy: elsewhere" in turns.undo().warnings[0]


async def test_large_file_is_named_before_and_after(project, open_turns):
    plant(project, {"data": bytes(MEGABYTE + 1), "a": "1"})
    turns = open_turns()
    await turns.run("true")
    assert turns.history.unsaid_limits() == ("Undo does not cover data (over 1 MB).",)
    assert turns.history.unsaid_limits() == ()
    assert turns.history.limits() == (wording.ALWAYS, "Undo does not cover data (over 1 MB).")
    assert (await turns.run("rm data a")).uncovered == ("Undo cannot take back what happened to data (over 1 MB).",)
    assert "Cannot restore data" in turns.undo().warnings[0]
    assert list(tree(project)) == ["a"]


async def test_file_overwritten_with_too_much_is_still_recoverable(project, open_turns):
    plant(project, {"main.py": "work\n"})
    turns = open_turns()
    await turns.run("head -c 2000000 /dev/zero > main.py")
    assert "main.py.undo" in str(turns.undo().changes.paths)
    assert (project / "main.py.undo").read_text() == "work\n"
    assert (project / "main.py").stat().st_size == 2_000_000


async def test_home_folder_is_not_walked_and_that_is_said(home, open_turns, store):
    plant(home, {"note": "1", ".ssh/key": "secret"})
    turns = open_turns(home)
    await turns.run("echo 2 > note")
    assert turns.history.unsaid_limits() == (wording.AT_HOME,)
    assert store.get(digest(b"secret")) is None
    turns.edit(".ssh/config", "Host x\n")
    turns.undo()
    assert {name: state.data for name, state in tree(home).items()} == {"note": b"1", ".ssh/key": b"secret"}


async def test_store_inside_the_project_is_not_followed(tmp_path, open_turns):
    turns = open_turns(tmp_path.resolve())
    assert [os.path.basename(record.path) for record in (await turns.run("echo 1 > a")).files] == ["a"]


async def test_folders_beyond_the_file_limit_are_named_and_left_alone(project, open_turns, monkeypatch):
    monkeypatch.setattr(survey, "MAX_FILES", 40)
    plant(project, {"a": "1"} | {f"many/{number}": "x" for number in range(30)})
    turns = open_turns()
    await turns.run("true")
    assert "Undo does not cover many/ (too many files)." in turns.history.limits()
    assert "many/" in (await turns.run("rm many/1* many/2* a")).uncovered[0]
    turns.undo()
    assert len(tree(project)) == 9


async def test_data_never_crowds_out_source_or_passes_the_cap(project, open_turns, store):
    plant(project, {f"data/{number}": os.urandom(300_000) for number in range(20)} | {"z/main.py": "work\n"})
    turns = open_turns(max_bytes=2 * MEGABYTE)
    for _ in range(12):
        await turns.run("head -c 300000 /dev/urandom > output")
        turns.say()
    assert "beyond what the undo history has room for" in turns.history.limits()[1]
    await turns.run("rm z/main.py")
    turns.undo()
    assert (project / "z/main.py").read_text() == "work\n"
    await turns.run("true")
    change_store(store, "PRAGMA wal_checkpoint(TRUNCATE)")
    assert store.path.stat().st_size <= 2 * MEGABYTE


async def test_content_past_the_age_limit_goes_but_the_project_stays_covered(project, open_turns, store):
    plant(project, {"a": "old\n", "b": "untouched\n"})
    turns = open_turns()
    await turns.run("echo new > a")
    change_store(store, f"UPDATE items SET used = {time.time() - 31 * 86_400}")
    turns.restart()
    await turns.run("true")
    with pytest.raises(SmithError, match="Cannot restore a: the undo history has no copy"):
        turns.undo()
    turns.say()
    await turns.run("rm b")
    turns.undo()
    assert (project / "b").read_text() == "untouched\n"


async def test_copies_that_another_instance_pruned_are_made_again(project, open_turns, store):
    plant(project, {"a": "1"})
    turns = open_turns()
    await turns.run("true")
    change_store(store, "UPDATE items SET used = 0")
    store.prune()
    assert store.get(digest(b"1")) is None
    await turns.run("rm a")
    turns.undo()
    assert (project / "a").read_text() == "1"


async def test_failed_save_is_said_at_once_and_no_older_copy_takes_its_place(project, open_turns, store):
    plant(project, {"a": "first\n"})
    turns = open_turns()
    await turns.run("echo second > a")
    change_store(store, "CREATE TRIGGER full BEFORE INSERT ON items BEGIN SELECT RAISE(ABORT, 'disk full'); END")
    plant(project, {"a": "the user's\n"})
    turns.say()
    with pytest.raises(StoreError, match="disk full"):
        turns.edit("a", "edited\n")
    mark = await turns.history.begin()
    assert "disk full" in turns.history.unsaid_limits()[0]
    await turns.history.end(mark)
    assert "Undo cannot take back what happened to a" in (await turns.run("echo third > a")).uncovered[0]
    change_store(store, "DROP TRIGGER full")
    with pytest.raises(SmithError, match="Cannot restore a"):
        turns.undo()
    assert (project / "a").read_text() == "third\n"
    turns.say()
    await turns.run("rm a")
    turns.undo()
    assert (project / "a").read_text() == "third\n"
    assert turns.history.limits() == (wording.ALWAYS,)


async def test_damaged_store_is_named_and_commands_still_run(project, open_turns, store):
    plant(store.path.parent, {store.path.name: "not a database" * 100})
    plant(project, {"a": "1"})
    turns = open_turns()
    tracked = await turns.run("rm a")
    assert len(tracked.files) == 1
    assert "Delete the file" in " ".join(tracked.uncovered)


def test_damaged_content_is_never_handed_out(store):
    store.put({digest(b"right"): b"right"})
    change_store(store, "UPDATE data SET zlib = x'00'")
    assert store.get(digest(b"right")) is None
    store.put({digest(b"right"): b"right"})
    assert store.get(digest(b"right")) == b"right"


def test_store_is_private(store):
    store.put({digest(b"x"): b"x"})
    assert not any(path.stat().st_mode & 0o077 for path in (store.path.parent, *store.path.parent.iterdir()))


def test_store_of_format_1_opens(store):
    store.path.parent.mkdir(parents=True)
    shutil.copyfile(SAMPLE, store.path)
    assert store.get(digest(b"one\r\ntwo\xff\n")) == b"one\r\ntwo\xff\n"
    assert store.recall("brought\0/project/a\0") == b""


def test_store_of_a_newer_format_is_refused_and_kept(store):
    store.path.parent.mkdir(parents=True)
    shutil.copyfile(SAMPLE, store.path)
    change_store(store, "PRAGMA user_version = 2")
    before = store.path.read_bytes()
    with pytest.raises(StoreError, match="newer Smith"):
        store.put({digest(b"x"): b"x"})
    assert store.path.read_bytes() == before
