"""What undo does not cover is said, and is never made worse."""

import os
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from rig.trees import plant, tree
from rig.turns import MEGABYTE, shell
from smith_tui.model.changes import digest
from smith_tui.model.decisions import Decision
from smith_tui.model.errors import SmithError
from smith_tui.workspace.history import scan, wording
from smith_tui.workspace.history import store as store_module
from smith_tui.workspace.history.store import Store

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


async def test_file_moved_out_of_an_ignored_place_is_moved_back(project, open_turns):
    plant(project, {".gitignore": ".env\n", ".env": "only copy", "a": "1"})
    turns, before = open_turns(), tree(project)
    await turns.run("mv .env env.txt; echo 2 > a")
    await turns.undo()
    assert tree(project) == before


@pytest.mark.parametrize("cleaning", ["rm -r build", "rm debug.log"])
@pytest.mark.parametrize("making", ["tar xf ../old.tar", "echo longer than the log > lib.py"])
async def test_new_files_are_recorded_when_the_command_also_removed_ignored_ones(project, open_turns, cleaning, making):
    plant(project, {".gitignore": "build/\n*.log\n", "build/out": "1", "debug.log": "x"})
    shell(project.parent, "echo lib > lib.py; touch -t 202001010000 lib.py; tar cf old.tar lib.py")
    turns = open_turns()
    await turns.run(f"{cleaning}; {making}")
    await turns.undo()
    assert not (project / "lib.py").exists()


async def test_deleting_a_file_that_was_moved_in_is_warned_of(project, open_turns):
    plant(project.parent, {"elsewhere": "only copy"})
    os.utime(project.parent / "elsewhere", (1, 1))
    turns = open_turns()
    await turns.run("mv ../elsewhere .")
    assert "may be the only copy: elsewhere" in (await turns.undo()).warnings[0]


async def test_large_file_is_named_before_and_after(project, open_turns):
    plant(project, {"data": bytes(MEGABYTE + 1), "a": "1"})
    turns = open_turns()
    await turns.run("true")
    await turns.run("true")
    assert turns.notices == ["Undo does not cover data (over 1 MB)."]
    assert (await turns.run("rm data a")).uncovered == ("Undo cannot take back what happened to data (over 1 MB).",)
    assert "Cannot restore data" in (await turns.undo()).warnings[0]
    assert list(tree(project)) == ["a"]


@pytest.mark.parametrize("changed_since", [False, True])
async def test_file_overwritten_with_too_much_is_still_recoverable(project, open_turns, changed_since):
    plant(project, {"main.py": "work\n"})
    turns = open_turns()
    await turns.run("head -c 2000000 /dev/zero | tee junk > main.py")
    shell(project, "echo mine | tee -a junk >> main.py" if changed_since else ":")
    await turns.undo()
    sizes = {name: len(state.data) for name, state in tree(project).items()}
    assert sizes == ({"main.py": 2_000_005, "junk": 2_000_005, "main.py.undo": 5} if changed_since else {"main.py": 5})


@pytest.mark.parametrize(
    ("command", "warning"),
    [
        ("ls; make test; cat data ../elsewhere; echo x > a; sed -i /x/d a 2>/dev/null; git stash push", ""),
        ("rm -rf build", "Undo does not cover build (ignored)."),
        ("cd src && echo KEY=1 >> .env", "Undo does not cover src/.env (ignored)."),
        ("rm -r src", "Undo does not cover src/.env (ignored)."),
        ("rm dat*", "Undo does not cover data (over 1 MB)."),
        ("rm -rf .git", "Undo does not cover .git (git's own files)."),
        ("cp a ../elsewhere", "elsewhere (outside the project)."),
        ("git clean -fdx", "Undo does not cover the ignored files that this removes."),
        ("git push", "Undo cannot take back a push."),
    ],
)
async def test_warning_before_a_command_is_about_that_command(project, open_turns, command, warning):
    plant(
        project, {".gitignore": ".env\nbuild/\n", "src/.env": "", "build/out": "", "data": bytes(MEGABYTE + 1), "a": ""}
    )
    shell(project, "git init -q")
    turns = open_turns()
    await turns.history.gathered()
    turns.gate.permissions.mode, turns.decide = "ask", lambda _: Decision(None)
    await turns.run(command, check=False)
    warnings = turns.proposals[0].warnings
    assert [each.endswith(warning) for each in warnings] == [True] * bool(warning), warnings


async def test_home_folder_is_not_walked_and_that_is_said(home, open_turns, store):
    plant(home, {"note": "1", ".ssh/key": "secret"})
    turns = open_turns(home)
    await turns.run("echo 2 > note")
    assert turns.notices == [wording.AT_HOME]
    assert store.get(digest(b"secret")) is None
    await turns.edit(".ssh/config", "Host x\n")
    await turns.undo()
    assert {name: state.data for name, state in tree(home).items()} == {"note": b"1", ".ssh/key": b"secret"}


async def test_store_inside_the_project_is_not_followed(tmp_path, open_turns):
    turns = open_turns(tmp_path.resolve())
    assert [os.path.basename(record.path) for record in (await turns.run("echo 1 > a")).files] == ["a"]


async def test_folders_beyond_the_file_limit_are_named_and_left_alone(project, open_turns, monkeypatch):
    monkeypatch.setattr(scan, "MAX_FILES", 40)
    plant(project, {"a": "1"} | {f"many/{number}": "x" for number in range(30)})
    turns = open_turns()
    await turns.run("true")
    assert "Undo does not cover many/ (too many files)." in turns.history.gaps()
    assert "many/" in (await turns.run("rm many/1* many/2* a")).uncovered[0]
    await turns.undo()
    assert len(tree(project)) == 9


async def test_data_never_crowds_out_source_or_passes_the_cap(project, open_turns, store):
    plant(project, {f"data/{number}": os.urandom(300_000) for number in range(20)} | {"z/main.py": "work\n"})
    turns = open_turns(max_bytes=2 * MEGABYTE)
    for _ in range(12):
        await turns.run("head -c 300000 /dev/urandom > output")
        turns.say()
    assert "beyond what the undo history has room for" in turns.history.gaps()[0]
    await turns.run("rm z/main.py")
    await turns.undo()
    assert (project / "z/main.py").read_text() == "work\n"
    await turns.restart()
    change_store(store, "PRAGMA wal_checkpoint(TRUNCATE)")
    assert store.path.stat().st_size <= 2 * MEGABYTE


async def test_content_past_the_age_limit_goes_but_the_project_stays_covered(project, open_turns, store):
    plant(project, {"a": "old\n", "b": "untouched\n"})
    turns = open_turns()
    await turns.run("echo new > a")
    await turns.close()
    change_store(store, f"UPDATE items SET used = {time.time() - 31 * 86_400}")
    await turns.resume()
    await turns.run("true")
    with pytest.raises(SmithError, match="Cannot restore a: the undo history has no copy"):
        await turns.undo()
    turns.say()
    await turns.run("rm b")
    await turns.undo()
    assert (project / "b").read_text() == "untouched\n"


async def test_copies_that_another_instance_pruned_are_made_again(project, open_turns, store):
    plant(project, {"a": "1"})
    turns = open_turns()
    await turns.run("true")
    await turns.history.run(int)  # its own pruning is over
    change_store(store, "UPDATE items SET used = 0")
    store.prune()
    assert store.get(digest(b"1")) is None
    await turns.run("rm a")
    await turns.undo()
    assert (project / "a").read_text() == "1"


async def test_cap_that_is_reached_within_a_turn_takes_older_turns_and_not_this_one(project, open_turns):
    plant(project, {"old": os.urandom(200_000), "a": "precious\n"})
    turns = open_turns(max_bytes=2 * MEGABYTE)
    await turns.edit("old", "replaced\n")
    turns.say()
    before = tree(project)
    await turns.edit("a", "spoilt\n")
    for _ in range(8):
        await turns.run("for n in 1 2 3; do head -c 200000 /dev/urandom > $n.bin; done")
    await turns.restart()
    await turns.undo()
    assert tree(project) == before
    with pytest.raises(SmithError, match="Cannot restore old"):
        await turns.undo()


FULL = "CREATE TRIGGER full BEFORE INSERT ON items BEGIN SELECT RAISE(ABORT, 'disk full'); END"


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize("trouble", ["full", "locked"])
async def test_what_cannot_be_saved_for_a_while_is_held_and_saved_later(project, open_turns, store, trouble, restart):
    turns = open_turns()
    await turns.run("true")
    plant(project, {"a": "the user's\n", "b": "the user's too\n"})
    before = tree(project)
    with closing(sqlite3.connect(store.path, isolation_level=None)) as database:
        database.execute(FULL if trouble == "full" else "BEGIN IMMEDIATE")
        await turns.edit("a", "edited\n")
        assert not (await turns.run("rm b")).uncovered
        if trouble == "full":
            assert "disk full" in turns.notices[0]
        if restart:
            database.execute("DROP TRIGGER full" if trouble == "full" else "ROLLBACK")
            await turns.restart()
        await turns.undo()
    assert tree(project) == before


async def test_failed_save_is_said_at_once_and_no_older_copy_takes_its_place(project, open_turns, store, monkeypatch):
    monkeypatch.setattr(store_module, "MAX_UNSAVED_BYTES", 0)
    plant(project, {"a": "first\n"})
    turns = open_turns()
    await turns.run("echo second > a")
    change_store(store, FULL)
    plant(project, {"a": "the user's\n"})
    turns.say()
    turns.decide, approve = lambda _: Decision(None), turns.decide
    await turns.edit("a", "edited\n")
    assert "cannot be undone" in turns.proposals[0].warnings[0]
    turns.decide = approve
    assert "Undo cannot take back what happened to a" in (await turns.run("echo third > a")).uncovered[0]
    assert "Commands may not be undoable" in " ".join(turns.notices)
    change_store(store, "DROP TRIGGER full")
    with pytest.raises(SmithError, match="Cannot restore a"):
        await turns.undo()
    assert (project / "a").read_text() == "third\n"
    turns.say()
    await turns.run("rm a")
    await turns.undo()
    assert (project / "a").read_text() == "third\n"
    assert not turns.history.gaps()


async def test_damaged_store_is_named_and_undo_works_from_memory(project, open_turns, store):
    plant(store.path.parent, {store.path.name: "not a database" * 100})
    plant(project, {"a": "1"})
    turns = open_turns()
    await turns.run("rm a")
    assert "Delete the file" in turns.notices[0]
    await turns.undo()
    assert (project / "a").read_text() == "1"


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
    store.put({digest(b"x"): b"x"})
    assert "newer Smith" in store.problem
    assert store.path.read_bytes() == before
