"""What commands change is found, shown and taken back."""

import os
import sys
from types import SimpleNamespace

import pytest

from rig.trees import folders, plant, tree
from rig.turns import GIT_INIT, MEGABYTE, shell
from smith_tui.workspace.history import scan, throttle

FILES = {"a.txt": "one\ntwo\n", "src/b.py": "x=1\n", "src/deep/c.bin": b"\0\xff\r\n", "empty": ""}
FORMATTER = f"{sys.executable} -c \"import pathlib; pathlib.Path('src/b.py').write_text('x = 1')\""


@pytest.mark.parametrize(
    "command",
    [
        "sed -i.old s/one/ONE/ a.txt",
        pytest.param(FORMATTER, id="formatter"),
        "rm a.txt",
        "rm -r src",
        'rm -r "$PWD"',
        "mv src lib",
        "mv a.txt src/b.py",
        "mv a.txt x; mv src/b.py a.txt; mv x src/b.py",
        "chmod 755 a.txt",
        "echo x >> a.txt; chmod 444 a.txt",
        "mkdir -p new/er; echo x > new/er/file",
        "rm a.txt; mkdir a.txt; echo x > a.txt/inside",
        "rm -r src; echo x > src",
        "mv src lib; ln -s lib src",
        "mkdir -p new/er",
        "rm -r var",
        "chmod 700 var/empty; chmod -R a-w src",
        "mkdir -p new/er; echo x > new/er/file; chmod -R a-w new",
        "chmod 000 src/deep",
        "ln -sf nowhere a.txt",
        "ln -f a.txt src/b.py",
        "ln a.txt twin; echo more >> twin",
        "echo '*.txt' > .gitignore; echo x >> a.txt",
        "echo x > $'new\\nline'; echo y > 'café \u202f'",
        pytest.param("echo x > $'\\xff'", marks=pytest.mark.skipif(sys.platform == "darwin", reason="not a name")),
    ],
)
async def test_command_is_undone_and_redone_after_a_restart(project, open_turns, command):
    plant(project, FILES)
    shell(project, "mkdir -p var/empty; chmod 750 var src/deep")
    turns, before = open_turns(), (tree(project), folders(project))
    uncovered = (await turns.run(command)).uncovered
    assert not uncovered or "000" in command
    after = tree(project), folders(project)
    await turns.restart()
    assert (await turns.undo()).warnings == uncovered
    assert (tree(project), folders(project)) == before
    await turns.restart()
    await turns.redo()
    assert (tree(project), folders(project)) == after


async def test_changes_are_described_for_the_chat(project, open_turns):
    plant(project, FILES)
    tracked = await open_turns().run("echo three >> a.txt; mv src/b.py b.py; chmod +x empty; echo n > new; rm -r src")
    records = {os.path.relpath(record.path, project): record for record in tracked.files}
    assert (records["a.txt"].added, records["a.txt"].removed) == (1, 0)
    assert "+three" in records["a.txt"].patch
    assert (records["b.py"].kind, records["b.py"].moved_from) == ("moved", str(project / "src/b.py"))
    assert [records[name].kind for name in ("empty", "new", "src/deep/c.bin")] == ["mode", "new", "deleted"]


@pytest.mark.parametrize(
    "command",
    ["true", "touch a.txt", "cp -p a.txt x; mv x a.txt", "mkfifo pipe", "mkdir -p c/v; echo '*' > c/.gitignore"],
)
async def test_command_that_changes_no_content_reports_nothing(project, open_turns, command):
    plant(project, FILES)
    tracked = await open_turns().run(command)
    assert (tracked.has_changes, tracked.uncovered) == (False, ())


@pytest.mark.parametrize("start", [".", "src"])
@pytest.mark.parametrize("repositories", [[], ["."], ["src/deep", "."]])
async def test_undo_needs_no_git_and_writes_to_none(project, open_turns, start, repositories):
    plant(project, FILES)
    for folder in repositories:
        shell(project / folder, GIT_INIT)
    before = tree(project, skip=())
    turns = open_turns(project / start)
    await turns.edit("made.txt", "new\n")
    await turns.run("find . -name c.bin -delete; find . -name b.py -exec sh -c 'echo y >> $0' {} ';'")
    assert len(tree(project, skip=()).items() ^ before.items()) == 4
    await turns.undo()
    assert tree(project, skip=()) == before


@pytest.mark.parametrize("command", ["git checkout -- .", "git reset -q --hard && git clean -qfd"])
async def test_uncommitted_work_that_git_discards_comes_back(project, open_turns, command):
    plant(project, FILES)
    shell(project, GIT_INIT)
    plant(project, {"a.txt": "a day's work\n", "notes/untracked": "ideas\n"})
    turns, before = open_turns(), tree(project)
    await turns.run(command)
    repository = tree(project / ".git")
    await turns.undo()
    assert (tree(project), tree(project / ".git")) == (before, repository)


async def test_small_project_survives_the_loss_of_its_repository(project, open_turns):
    plant(project, FILES)
    shell(project, GIT_INIT)
    turns, before = open_turns(), tree(project)
    tracked = await turns.run("rm -rf .git src")
    assert tracked.uncovered == ("Undo cannot take back what happened to .git (ignored).",)
    await turns.undo()
    assert tree(project) == before


async def test_large_project_borrows_only_what_git_holds_byte_for_byte(project, open_turns, tmp_path):
    plant(project, {f"{number}.bin": os.urandom(100_000) for number in range(30)})
    plant(project, {".gitattributes": "*.txt text\n", "converted.txt": "a\r\n", "hidden": "committed\n"})
    shell(project, f"{GIT_INIT}; git gc -q; git update-index --assume-unchanged hidden; echo changed > hidden")
    turns, before = open_turns(max_bytes=2 * MEGABYTE), tree(project, skip=())
    assert not (await turns.run("rm 1.bin converted.txt hidden")).uncovered
    assert sum(path.stat().st_size for path in (tmp_path / "data/history").glob("*.*")) < MEGABYTE
    assert not turns.history.gaps()
    await turns.undo()
    assert tree(project, skip=()) == before


@pytest.mark.parametrize(
    "commands",
    [
        ["rm -rf .git 1.bin"],
        ["rm -rf .git && git init -q", "rm 1.bin"],
        ["git rm -q 1.bin; git commit -q --amend -m less; git reflog expire --expire=now --all; git gc -q --prune=now"],
    ],
)
async def test_what_was_borrowed_from_git_outlives_the_repository(project, open_turns, commands):
    plant(project, {f"{number}.bin": os.urandom(100_000) for number in range(30)})
    shell(project, f"{GIT_INIT}; git gc -q")
    turns, before = open_turns(max_bytes=2 * MEGABYTE), tree(project)
    for command in commands:
        await turns.run(command)
    await turns.restart()
    await turns.undo()
    assert tree(project) == before


async def test_file_that_git_tracks_is_covered_even_if_ignored(project, open_turns):
    plant(project, {"build/kept": "1\n"})
    shell(project, f"{GIT_INIT}; echo build > .gitignore")
    turns = open_turns()
    await turns.run("echo 2 > build/kept; echo x > build/other")
    await turns.undo()
    assert [(project / "build" / name).read_text() for name in ("kept", "other")] == ["1\n", "x\n"]


async def test_what_the_user_changes_between_commands_is_not_put_down_to_them(project, open_turns):
    plant(project, FILES)
    turns = open_turns()
    await turns.run("true")
    plant(project, {"a.txt": "mine\n", "also/mine": "x"})
    before = tree(project)
    assert len((await turns.run("echo theirs > a.txt")).files) == 1
    await turns.undo()
    assert tree(project) == before


async def test_change_that_keeps_size_and_modification_time_is_found(project, open_turns, monkeypatch):
    plant(project, {"a": "1", "clock": ""})
    shell(project, "touch -r clock a")
    turns = open_turns()
    monkeypatch.setattr(scan, "clock_slack", lambda _: 0)
    await turns.run("true")
    await turns.run("printf 2 > a; touch -r clock a")
    await turns.undo()
    assert (project / "a").read_text() == "1"


async def test_changes_within_one_tick_of_the_clock_are_found(project, open_turns, monkeypatch):
    """Time stands still, for the clock and for the file system."""
    now = 1_700_000_000 * 10**9

    def frozen(function):
        def look(*arguments, **options):
            status = function(*arguments, **options)
            size = 0 if os.path.stat.S_ISDIR(status.st_mode) else status.st_size
            return SimpleNamespace(
                st_ctime_ns=now, st_mtime_ns=now, st_size=size, st_ino=status.st_ino, st_mode=status.st_mode
            )

        return look

    system = vars(os) | {name: frozen(getattr(os, name)) for name in ("stat", "lstat", "fstat")}
    monkeypatch.setattr(scan, "os", SimpleNamespace(**system))
    monkeypatch.setattr(scan, "time", SimpleNamespace(time_ns=lambda: now))
    plant(project, {"a": "0"})
    turns = open_turns()
    for digit in "123":
        assert len((await turns.run(f"printf {digit} > a; touch new{digit}")).files) == 2
    await turns.undo()
    assert {name: state.data for name, state in tree(project).items()} == {"a": b"0"}


async def test_gathering_gives_way_until_a_command_waits_for_it(project, open_turns, monkeypatch):
    monkeypatch.setattr(throttle, "FREE_SECONDS", -1)
    monkeypatch.setattr(throttle, "PAUSE_SECONDS", 3600)
    plant(project, FILES)
    turns = open_turns()
    turns.history.start()
    await turns.edit("a.txt", "an edit need not wait\n")
    assert not turns.history.ready
    assert len((await turns.run("rm a.txt")).files) == 1
    assert turns.history.ready


async def test_folders_nested_deeper_than_the_stack_are_followed(project, open_turns):
    deep = "d/" * (1100 if sys.platform == "linux" else 300)
    turns = open_turns()
    try:
        assert len((await turns.run(f"mkdir -p {deep}; echo x > {deep}f")).files) == 1
    finally:
        shell(project, "rm -r d")
