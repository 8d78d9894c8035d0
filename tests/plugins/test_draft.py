"""The `Draft` object and its store, against real mounts, copies and sandboxes."""

import asyncio
import os
import shutil
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest

from rig.scripted_model import ScriptedModel
from rig.site import site
from rig.small_disk import SmallDisk
from rig.smith import eventually, numbered, running
from rig.trees import plant, tree
from smith_tui.api import Command, SmithError
from smith_tui.plugins.drafts import changes, copy, files
from smith_tui.plugins.drafts.confinement import Access
from smith_tui.plugins.drafts.options import Options
from smith_tui.plugins.drafts.store import Drafts
from smith_tui.plugins.sandbox import diagnose
from smith_tui.settings.paths import Paths
from smith_tui.workspace import shell
from smith_tui.workspace.commit import restore
from smith_tui.workspace.descendants import Descendants

GIT = "git -c user.name=t -c user.email=t@example.com"
PYTHON = os.path.realpath(sys.executable)


@dataclass
class Rules:
    """Denies every file named `.env`."""

    folder: Path

    @property
    def own_folders(self):
        paths = Paths.of(self.folder)
        return paths.config, paths.data, paths.state

    @property
    def denied_places(self):
        return {self.folder: float("inf")}

    def is_denied(self, path):
        return path.name == ".env"


class Bench:
    def __init__(self, mechanism):
        self.mechanism, self.opened = mechanism, []

    def store(self, project, **options):
        options = Options(**{"mechanism": self.mechanism, **options})
        return Drafts(Paths.of(project).plugin_data("drafts"), project, options)

    async def open(self, project, draft=None, **options):
        draft = draft or self.store(project, **options).create("a title", "a conversation")
        self.opened.append(draft)
        await draft.open(Access(Rules(project), ["COMPANY_KEY"]))
        return draft


@pytest.fixture(scope="session")
def namespaces(tmp_path_factory):
    works, why = diagnose(tmp_path_factory.mktemp("probe"))
    if not works:
        pytest.skip(why)


@pytest.fixture(params=["overlay", "copy"])
async def bench(request, namespaces):
    yield (bench := Bench(request.param))
    for draft in bench.opened:
        await draft.close()


overlay_only = pytest.mark.parametrize("bench", ["overlay"], indirect=True)
copy_only = pytest.mark.parametrize("bench", ["copy"], indirect=True)


async def run(draft, text, network=False, folder=None):
    """As a call does."""
    await draft.refresh()
    command = draft.confine(Command(text, folder or draft.project), network)
    assert command, draft.why_unconfined
    answer = await shell.run(command, lambda _: None, None, Descendants())
    draft.note_changes()
    return answer.text


def outside(folder, text):
    return subprocess.run(["bash", "-ec", text], cwd=folder, check=True, capture_output=True, text=True).stdout


def repository(folder, content):
    plant(folder, content)
    outside(folder, f"git init -qb main; git add .; {GIT} commit -qm first")


def after(draft, **options):
    """What each file would hold."""
    found = draft.changes(**options).changes.changes
    return {str(each.path.relative_to(draft.project)): each.after and each.after.data for each in found}


def land(draft):
    found = draft.changes()
    restore(found.changes, Paths.of(draft.project).journals, (), ())
    draft.settle(str(path.relative_to(draft.project)) for path in found.changes.paths)


FILES = {"edit": "old\n", "gone": "g\n", "dir/a": "a\n", "dir/sub/b": "b\n", "redo/x": "x\n", "run": "r\n", "same": "s"}
FILES |= {"to_folder": "f\n", "to_link/a": "l\n"}
MESS = (
    "sed -i s/old/new/ edit; rm gone; mv dir moved; rm -r redo; mkdir redo; echo y > redo/y; chmod +x run; "
    "ln -s edit link; touch same; printf '\\0\\1' > binary; rm to_folder; mkdir to_folder; echo t > to_folder/t; "
    "rm -r to_link; ln -s moved to_link; echo n > $'caf\\xe9'"
)


async def test_its_changes_are_what_the_commands_did_and_the_project_waits(bench, project, tmp_path):
    plant(project, FILES)
    before = tree(project)
    outside(twin := shutil.copytree(project, tmp_path / "twin"), MESS)
    draft = await bench.open(project)
    assert await run(draft, MESS + "; mkdir empty") == "(no output)"
    assert tree(draft.folder) == tree(twin)
    while_open = draft.changes()
    await draft.close()
    assert tree(project) == before
    found = bench.store(project).find("").changes()
    assert found == while_open
    expected = {name for name in before.keys() | tree(twin).keys() if before.get(name) != tree(twin).get(name)}
    assert after(draft) == {name: (state := tree(twin).get(name)) and state.data for name in expected}
    assert (found.made_folders, found.removed_folders) == (("empty/",), ("dir/", "dir/sub/", "to_link/"))
    assert project / "dir/a" in {change.moved_from for change in found.changes.changes}


async def test_files_written_from_outside_and_by_commands_are_one_view(bench, project):
    draft = await bench.open(project)
    plant(draft.folder, {"new/f": "by a tool\n"})
    printed = await run(draft, "cat f; pwd; echo kept > $TMPDIR/t", folder=project / "new")
    assert printed == f"by a tool\n{draft.inside}/new\n"
    assert (draft.temporary / "t").read_text() == "kept\n"
    assert tree(project) == {}


async def test_the_users_saves_show_in_it_and_are_no_change(bench, project):
    plant(project, {"replaced": "1\n", "deleted": "1\n", "touched": "1\n", "d/kept": "1\n"})
    draft = await bench.open(project)
    await run(draft, "cat replaced deleted d/new; touch touched")
    outside(project, "sed -i s/1/2/ replaced touched; rm deleted; echo 2 > d/new")
    assert await run(draft, "cat replaced touched d/new; ls") == "2\n2\n2\nd\nreplaced\ntouched\n"
    assert not draft.changes()


async def test_both_sides_changes_are_merged_and_one_file_holds_back_only_itself(bench, project):
    plant(project, {"both": numbered(50), "clash": "1\n", "binary": b"\0a", "deleted": "1\n", "d/old": "1\n"})
    draft = await bench.open(project)
    await run(draft, "sed -i s/002/draft/ both; echo d | tee clash deleted binary; rm -r d; mkdir l; touch l/f")
    await draft.close()
    outside(project, "sed -i s/040/user/ both; echo u | tee clash d/new; printf '\\0b' > binary; rm deleted; ln -s ~ l")
    found, merged = draft.changes(), after(draft)
    assert merged.pop("both").decode() == numbered(50).replace("002", "draft").replace("040", "user")
    assert merged == {"clash": b"<<<<<<< yours\nu\n=======\nd\n>>>>>>> draft\n", "d/old": None}
    assert (found.conflicts, sorted(found.held_back)) == (("clash",), ["binary", "deleted", "l/f"])


@pytest.mark.parametrize("committed", [True, False])
async def test_a_save_made_while_a_command_changes_the_file_is_never_undone(bench, project, committed):
    (repository if committed else plant)(project, {"f": numbered(50)})
    draft = await bench.open(project)
    outside(draft.folder, "sed -i s/002/draft/ f")
    outside(project, "sleep 0.02; sed -i s/040/user/ f")  # longer than a tick of the clock that stamps files
    merged = after(draft)["f"]
    assert b"user" in merged
    assert b"draft" in merged
    assert draft.changes().conflicts == (() if committed else ("f",))


@pytest.mark.parametrize("closed", [False, True])
async def test_what_is_settled_shows_the_project_again_and_the_rest_stays(bench, project, closed):
    plant(project, {"part": "1\n", "d/dropped": "1\n", "d/later": "1\n"})
    draft = await bench.open(project)
    await run(draft, "echo 2 > part; rm -r d; mkdir empty n; echo 2 > n/new")
    if closed:
        await draft.close()
    plant(project, {"part": "half\n"})
    draft.settle(["part", "d/dropped", "n/new", "empty/"])
    assert (after(draft), draft.changes().made_folders) == ({"d/later": None}, ())
    await bench.open(project, draft)
    assert await run(draft, "cat part; echo * */*; echo 3 >> part") == "half\nd part d/dropped\n"
    assert after(draft) == {"d/later": None, "part": b"half\n3\n"}


async def test_what_a_command_wrote_after_the_review_opened_is_not_settled_with_it(bench, project):
    draft = await bench.open(project)
    await run(draft, "echo 1 > log")
    draft.changes()
    plant(project, {"log": "1\n"})
    outside(draft.folder, "echo 2 >> log")
    draft.settle(["log"])
    assert after(draft) == {"log": b"1\n2\n"}


async def test_ignored_files_stay_behind_unless_included_tracked_or_written_by_a_tool(bench, project):
    repository(project, {"out/tracked": "1\n"})
    plant(project, {".gitignore": "out/\n*.toml\n"})
    draft = await bench.open(project)
    await run(draft, "mkdir deps __pycache__; touch deps/a out/{a,b} a.toml __pycache__/c; echo 2 > out/tracked")
    await run(draft, "echo deps >> .gitignore")
    plant(draft.folder, {"local.toml": "1\n"})
    draft.note_changes(["local.toml"])
    assert sorted(after(draft)) == [".gitignore", "local.toml", "out/tracked"]
    assert draft.changes().ignored == {"a.toml": 1, "deps/": 1, "out/": 2}
    assert {"out/a", "out/b"} <= after(draft, include=["out/"]).keys()


@overlay_only
async def test_deletions_among_ignored_files_are_counted_and_can_be_included(bench, project):
    plant(
        project, {".gitignore": "out/\nall/\n"} | dict.fromkeys(("all/a", "out/a", "out/d/b", "out/r/c", "out/k"), "")
    )
    draft = await bench.open(project)
    await run(draft, "rm -r all out/{a,d,r}; mkdir out/r; touch out/r/new")
    assert draft.changes().ignored == {"all/": 1, "out/": 4}
    assert after(draft, include=["out/"]) == {"out/a": None, "out/d/b": None, "out/r/c": None, "out/r/new": b""}


async def test_a_command_writes_nowhere_else_and_reads_no_secret(bench, project, home, monkeypatch):
    plant(home, {".ssh/id": "SECRET", ".config/smith/keys.json": "SECRET", ".cache/huggingface/token": "SECRET"})
    plant(home, {"notes": "readable ", ".cache/tool/entry": "cached "})
    plant(project, {"deep/.env": "SECRET"})
    for name in ("OPENAI_API_KEY", "COMPANY_KEY"):
        monkeypatch.setenv(name, "SECRET")
    draft = await bench.open(project)
    printed = await run(
        draft,
        f"cat ~/notes $XDG_CACHE_HOME/tool/entry ~/.ssh/id ~/.config/smith/keys.json {{.,{project}}}/deep/.env; "
        "cat $XDG_CACHE_HOME/huggingface/token; env; cat /proc/*/environ; "
        f"touch ~/out {project}/../out {draft.top}/out; mkdir $XDG_CACHE_HOME/uv $npm_config_cache/x && echo MADE",
    )
    assert printed.startswith("readable cached ")
    assert ("SECRET" in printed, printed.endswith("MADE\n")) == (False, True)
    assert not any(path.exists() for path in (home / "out", project / "../out", draft.top / "out", home / ".cache/uv"))
    assert not draft.changes()


async def test_it_has_its_own_loopback_and_the_network_only_on_request(bench, project):
    plant(project, {"page": "in the draft"})
    draft = await bench.open(project)
    with site(lambda _: (200, {}, "outside")) as (port, requests):
        get = f"exec 3<>/dev/tcp/127.0.0.1/{port} && printf 'GET /page HTTP/1.0\\r\\n\\r\\n' >&3 && cat <&3"
        assert "refused" in await run(draft, get)
        assert not requests
        assert "outside" in await run(draft, f"touch made; {get}", network=True)
        serve = f"{PYTHON} -um http.server {port} -b 127.0.0.1 >/tmp/log 2>&1 & echo $! > /tmp/pid"
        await run(draft, f"{serve}; until [ -s /tmp/log ]; do sleep 0.05; done")
        assert "in the draft" in await run(draft, get)
        assert await run(draft, "kill $(cat /tmp/pid) && echo ended") == "ended\n"
    assert after(draft) == {"made": b""}


async def test_a_program_that_enters_it_keeps_the_real_home_and_network(bench, project, home):
    plant(project, {"sub/f": "1\n"})
    draft = await bench.open(project)
    with site(lambda _: (200, {}, "outside")) as (port, _):
        script = f"echo 2 > f; touch ~/own; : 3<>/dev/tcp/127.0.0.1/{port} && pwd"
        printed = subprocess.check_output([*draft.enter(), "bash", "-c", script], cwd=draft.place_of(project / "sub"))
    assert printed.decode() == f"{draft.inside}/sub\n"
    assert (after(draft), (project / "sub/f").read_text(), (home / "own").exists()) == ({"sub/f": b"2\n"}, "1\n", True)


@pytest.mark.parametrize("place", ["main", "main/sub", "linked", "linked/sub"])
async def test_git_works_inside_and_never_changes_the_repository(bench, tmp_path, place):
    repository(tmp_path / "main", {"f": "1\n", "sub/f": "1\n"})
    outside(tmp_path / "main", "git worktree add -q ../linked")
    before = tree(tmp_path / "main/.git", skip=())
    draft = await bench.open(project := tmp_path / place)
    assert await run(draft, "touch f; git diff; echo 2 > f; git status -s") == " M f\n"
    assert not draft.changes().touched_git
    printed = await run(draft, f"{GIT} commit -qam second; git show --name-only --relative --format=%s; git status -s")
    assert printed == "second\n\nf\n"
    assert (draft.changes().touched_git, after(draft)) == (True, {"f": b"2\n"})
    assert tree(tmp_path / "main/.git", skip=()) == before
    land(draft)
    assert not draft.changes().touched_git
    outside(project, f"{GIT} commit -qam theirs")
    assert await run(draft, "git log --format=%s; git status -s") == "theirs\nfirst\n"


def processes_of(draft):
    found = psutil.process_iter(["cmdline"])
    return [each.pid for each in found if draft.id in " ".join(each.info["cmdline"] or ()) and running(each.pid)]


async def test_closing_ends_all_that_runs_in_it(bench, project):
    draft = await bench.open(project)
    await run(draft, f"setsid bash -c 'sleep 100; : {draft.id}' >/dev/null 2>&1 &")
    assert len(processes_of(draft)) > 1
    assert (draft.state, bench.store(project).find(draft.id).state) == ("working", "working")
    await draft.close()
    assert (processes_of(draft), draft.state) == ([], "ready")


KILLED = """
import asyncio, pathlib, subprocess, sys, time
from smith_tui.api import Command
from smith_tui.plugins.drafts.options import Options
from smith_tui.plugins.drafts.store import Drafts
folder, project = map(pathlib.Path, sys.argv[1:3])
draft = Drafts(folder, project, Options(mechanism=sys.argv[3])).create("killed", "")
asyncio.run(draft.open())
command = draft.confine(Command("", project))
script = f"echo 2 > f; echo written; sleep 100; : {draft.id}"
subprocess.run([*command.wrap, "bash", "-c", script], cwd=command.folder, start_new_session=True)
"""


async def test_a_kill_leaves_the_work_and_no_process(bench, project):
    plant(project, {"f": "1\n"})
    arguments = Paths.of(project).plugin_data("drafts"), project, bench.mechanism
    smith = await asyncio.create_subprocess_exec(sys.executable, "-c", KILLED, *arguments, stdout=subprocess.PIPE)
    assert await smith.stdout.readline() == b"written\n"
    (draft,) = bench.store(project).listing()
    assert (draft.state, after(draft)) == ("working", {"f": b"2\n"})
    with pytest.raises(SmithError, match="open in another Smith"):
        draft.discard()
    smith.send_signal(signal.SIGKILL)
    await smith.wait()
    assert eventually(lambda: not processes_of(draft))
    await bench.open(project, draft)
    assert (await run(draft, "cat f"), after(draft)) == ("2\n", {"f": b"2\n"})


async def test_a_discarded_draft_can_be_restored_until_it_is_old_and_pending_work_never_expires(bench, project):
    store = bench.store(project)
    pending, dropped, empty = [await bench.open(project) for _ in range(3)]
    for draft in (pending, dropped):
        await run(draft, "echo 1 > f")
    dropped.discard()
    store.prune(30)
    store.find("", discarded=True).restore()
    assert after(store.find(dropped.id)) == {"f": b"1\n"}
    dropped.discard()
    for draft in (pending, empty):
        await draft.close()
        os.utime(draft.top, (0, 0))
    store.prune(0)
    assert [each.name for each in pending.top.parent.iterdir()] == [pending.id]


async def test_a_switch_of_branch_is_named_and_only_the_drafts_own_changes_land(bench, project):
    repository(project, {"f": numbered(50), "other": "1\n"})
    draft = await bench.open(project)
    await run(draft, "sed -i s/002/draft/ f")
    outside(project, f"git switch -qc next; sed -i s/040/next/ f; git rm -q other; {GIT} commit -qam next")
    assert await run(draft, "git branch --show-current; ls") == "next\nf\n"
    assert after(draft) == {"f": numbered(50).replace("002", "draft").replace("040", "next").encode()}
    assert draft.changes().warnings == ("This draft began on main, and the project is now on next.",)


async def test_a_draft_follows_a_project_that_moved_when_it_is_named_there(bench, project, tmp_path):
    repository(project, {"f": "1\n", "kept": "1\n"})
    draft = await bench.open(project)
    await run(draft, "echo 2 > f")
    moved = project.rename(tmp_path / "moved")
    with pytest.raises(SmithError, match=f"has been moved or deleted. Draft {draft.id} is kept"):
        await draft.refresh()
    await draft.close()
    with pytest.raises(SmithError, match=f"smith drafts show {draft.id}"):
        bench.store(moved).find("")
    draft = await bench.open(moved, bench.store(moved).find(draft.id))
    assert (await run(draft, "git status -s"), after(draft)) == (" M f\n", {"f": b"2\n"})


async def test_files_beyond_the_limits_wait_for_the_next_review(bench, project, monkeypatch):
    monkeypatch.setattr(changes, "MAX_FILES", 2)
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 2**20)
    draft = await bench.open(project)
    await run(draft, "touch a b c; truncate -s 2M big")
    assert draft.changes().held_back == {"big": "it is over 1 MB", "c": changes.TOO_MUCH}
    land(draft)
    assert after(draft) == {"c": b""}


async def test_a_damaged_draft_is_named_and_hides_no_other(bench, project):
    store = bench.store(project)
    good, damaged, newer = (store.create("title", "") for _ in range(3))
    (damaged.top / "draft.json").write_text("{")
    (newer.top / "draft.json").write_text('{"version": 2}')
    store.prune(0)
    assert [draft.id for draft in store.listing()] == [good.id]
    assert {damaged.id: "is damaged", newer.id: "newer Smith"} == {
        problem.split()[1]: words
        for problem in store.problems()
        for words in ("is damaged", "newer Smith")
        if words in problem
    }


@pytest.mark.parametrize("id", ["00000a", "00000b"])
def test_drafts_of_format_1_open(project, tmp_path, id):
    shutil.copytree(Path(__file__).parents[1] / "formats/drafts-1", tmp_path / "drafts/project")
    plant(project, {"f": "one\ntwo\nmine\n", "same": "s\n"})
    draft = Drafts(tmp_path / "drafts/project", project, Options()).find(id)
    assert (draft.title, draft.mechanism) == ("Rename it", "overlay" if id == "00000a" else "copy")
    assert after(draft) == {"f": b"theirs\ntwo\nmine\n", "new": b"n\n"}


FULL = """
import asyncio, contextlib, os, pathlib, sys
from smith_tui.api import SmithError
from smith_tui.plugins.drafts.options import Options
from smith_tui.plugins.drafts.store import Drafts

async def attempt(step):
    try:
        await step
    except SmithError as error:
        print("No space left" in str(error))

async def main():
    store = Drafts(pathlib.Path.home() / "drafts/project", pathlib.Path.cwd(), Options(mechanism=sys.argv[1]))
    draft, unopened = store.create("", ""), store.create("", "")
    await draft.open()
    (draft.folder / "f").write_text("2")
    with contextlib.suppress(OSError):
        (pathlib.Path.home() / "ballast").write_bytes(bytes(2**23))
    await attempt(draft.refresh())
    await draft.close()
    await attempt(unopened.open())
    (change,) = store.find(draft.id).changes().changes.changes
    print(change.before.data, change.after.data, unopened.state)

asyncio.run(main())
"""


def test_a_full_disk_is_named_and_the_work_can_still_be_read(bench, tmp_path):
    with SmallDisk(tmp_path / "disk", 2) as disk:
        smith = disk.smith(["home"])
        smith.write({"f": "1"})
        entering = smith.wrapper[: smith.wrapper.index("setpriv")]  # an overlay needs the right that setpriv drops
        argv = [*entering, "env", "-C", tmp_path / "project", sys.executable, "-c", FULL, bench.mechanism]
        done = subprocess.run(argv, env=os.environ | {"HOME": smith.env["HOME"]}, capture_output=True, text=True)
    assert done.stdout.split() == ["True", "True", "b'1'", "b'2'", "ready"], done.stderr


@overlay_only
async def test_if_the_holder_is_killed_it_says_so_and_opens_again(bench, project):
    draft = await bench.open(project)
    await run(draft, "echo 1 > f")
    os.kill(int(draft.folder.parts[2]), signal.SIGKILL)
    with pytest.raises(SmithError, match=r"has ended\. Its work is kept"):
        await draft.refresh()
    await draft.close()
    await bench.open(project, draft)
    assert await run(draft, "cat f") == "1\n"


@overlay_only
async def test_where_no_overlay_mounts_it_is_a_copy_that_says_why_unless_one_was_asked_for(bench, smith, home):
    plant(home, {"f": "1\n"})
    with pytest.raises(SmithError, match="data folder is inside the project"):
        await bench.open(home)
    draft = await bench.open(home, mechanism=None)
    assert (draft.mechanism, await run(draft, "cat f; find . -name draft.json")) == ("copy", "1\n")
    assert "set XDG_DATA_HOME" in draft.notice
    smith.project = home
    with ScriptedModel([]) as model:
        assert f"! drafts    copy. {draft.notice}" in smith.command(*smith.argv(model.url), "doctor").stdout


NO_NAMESPACES = """
import asyncio, pathlib, subprocess
from smith_tui.api import Command
from smith_tui.plugins.drafts.options import Options
from smith_tui.plugins.drafts.store import Drafts
draft = Drafts(pathlib.Path.home() / "drafts/project", pathlib.Path.cwd(), Options()).create("", "")
asyncio.run(draft.open())
command = draft.confine(Command("", draft.project))
subprocess.run([*command.wrap, "sh", "-c", f"echo 2 > f; touch ~/out {draft.project}/in"], cwd=command.folder)
print(draft.mechanism, [path.name for path in draft.changes().changes.paths], draft.notice)
"""


@pytest.mark.usefixtures("namespaces")
def test_where_namespaces_are_forbidden_it_is_a_copy_under_landlock(project, home):
    plant(project, {"f": "1\n"})
    forbid = 'echo 0 > /proc/sys/user/max_user_namespaces && exec setpriv --bounding-set=-sys_admin "$@"'
    argv = ["unshare", "-r", "sh", "-c", forbid, "sh", sys.executable, "-c", NO_NAMESPACES]
    done = subprocess.run(argv, cwd=project, capture_output=True, text=True)
    assert done.stdout.startswith("copy ['f'] A draft is a copy"), done.stderr
    assert "sysctl user.max_user_namespaces=" in done.stdout
    assert (list(tree(project)), (project / "f").read_text(), (home / "out").exists()) == (["f"], "1\n", False)


async def test_without_bubblewrap_landlock_confines_it_unless_a_denied_file_would_show(
    bench, project, home, monkeypatch
):
    which = shutil.which
    monkeypatch.setattr(shutil, "which", lambda name: None if name == "bwrap" else which(name))
    plant(home, {".ssh/id": "SECRET"})
    draft = await bench.open(project)
    assert "SECRET" not in await run(draft, "cat ~/.ssh/id; touch in ~/out")
    assert (after(draft), tree(project), (home / "out").exists()) == ({"in": b""}, {}, False)
    plant(project, {".env": "SECRET"})
    await draft.refresh()
    assert draft.confine(Command("true", project)) is None
    assert "cannot hide .env" in draft.why_unconfined


@copy_only
@pytest.mark.parametrize("clones", [False, True])
async def test_ignored_files_come_along_if_listed_or_free_and_setup_runs_once(bench, project, monkeypatch, clones):
    monkeypatch.setattr(files, "clone", lambda old, new: clones and os.write(new, os.read(old, 2**16)) >= 0)
    plant(project, {".gitignore": "deps/\n*.local\n", ".worktreeinclude": "*.local\n", "deps/a": "", "sub/b.local": ""})
    draft = await bench.open(project, setup='cp "$SMITH_PROJECT/.gitignore" "$RANDOM.local"; exit 3')
    assert "setup command failed with exit status 3" in draft.notice
    await draft.close()
    await bench.open(project, draft)
    assert len(list(draft.folder.glob("*.local"))) == 1
    assert ((draft.folder / "sub/b.local").exists(), (draft.folder / "deps/a").exists()) == (True, clones)
    assert (after(draft), draft.changes().ignored) == ({}, {})


@copy_only
async def test_a_project_too_large_to_copy_is_refused_and_nothing_is_left(bench, project, monkeypatch):
    monkeypatch.setattr(copy, "MAX_FILES", 2)
    monkeypatch.setattr(files, "clone", lambda *_: False)
    plant(project, dict.fromkeys("abc", ""))
    with pytest.raises(SmithError, match="too large for a draft that is a copy"):
        await bench.open(project)
    (draft,) = bench.store(project).listing()
    assert (draft.state, processes_of(draft), (draft.top / "copy").exists(), after(draft)) == ("ready", [], False, {})


async def test_git_works_in_a_submodule_and_leaves_the_real_one_alone(bench, project, tmp_path):
    repository(tmp_path / "library", {"f": "1\n"})
    repository(project, {"f": "1\n"})
    outside(project, f"git -c protocol.file.allow=always submodule -q add ../library; {GIT} commit -qm second")
    before = tree(project, skip=())
    draft = await bench.open(project)
    assert await run(draft, f"git status -s; cd library; echo 2 > f; {GIT} commit -qam inner") == "(no output)"
    assert (after(draft), draft.changes().touched_git) == ({"library/f": b"2\n"}, True)
    assert tree(project, skip=()) == before


async def test_a_file_whose_base_is_damaged_is_held_back_and_not_merged_wrongly(bench, project):
    plant(project, {"f": "1\n"})
    draft = await bench.open(project)
    await run(draft, "echo 2 | tee f g")
    (base,) = (draft.top / "bases").iterdir()
    base.write_bytes(b"")
    assert (after(draft), list(draft.changes().held_back)) == ({"g": b"2\n"}, ["f"])


@pytest.mark.not_root
async def test_what_a_command_made_unreadable_is_held_back_and_not_taken_for_deleted(bench, project):
    plant(project, {"d/kept": "1\n", "f": "1\n"})
    draft = await bench.open(project)
    await run(draft, "echo 2 | tee f d/new g; chmod 0 f d")
    assert (after(draft), sorted(draft.changes().held_back)) == ({"g": b"2\n"}, ["d/", "f"])
    draft.remove()
    assert not draft.top.exists()
