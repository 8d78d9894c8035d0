"""What git ignores by a file outside the work tree is neither searched nor copied."""

import subprocess

import pytest

from rig.assistant import played
from rig.smith import bash, call
from rig.trees import plant
from smith_tui.workspace.history.scope import Scopes

GIT = "git -c user.name=t -c user.email=t@example.com -c protocol.file.allow=always"
EXCLUDE = "mkdir -p $(git rev-parse --git-path info); echo secret >> $(git rev-parse --git-path info/exclude)"
WAYS = {
    "default": "git init -q; mkdir -p ~/.config/git; echo secret > ~/.config/git/ignore",
    "configured": "git init -q; git config --global core.excludesFile '~/mine'; echo secret > ~/mine",
    "included": "git init -q; git config --global include.path more; git config -f ~/more core.excludesFile ~/mine; "
    "echo secret > ~/mine",
    "local": "git init -q; git config core.excludesFile ../mine; echo secret > ../mine",
    "subfolder": "git init -q ..; mkdir -p ~/.config/git; echo /project/secret > ~/.config/git/ignore",
    "worktree": f"git -C ~/main worktree add -q $PWD; {EXCLUDE}",
    "submodule": f"cd ..; rmdir project; git init -q; {GIT} submodule -q add ~/main project; cd project; {EXCLUDE}",
}


def prepare(project, way):
    script = f"git init -q ~/main; {GIT} -C ~/main commit -q --allow-empty -m first; {WAYS[way]}"
    subprocess.run(["bash", "-ec", script], cwd=project, check=True)


@pytest.mark.parametrize("way", WAYS)
async def test_ignored_file_is_not_searched_or_recorded(project, way):
    prepare(project, way)
    plant(project, {"secret": "word one\n", "plain": "word two\n"})
    subprocess.run(["git", "check-ignore", "-q", "secret"], cwd=project, check=True)
    bench = await played(project, call("grep", pattern="word"), bash("echo more | tee -a secret plain"))
    assert bench.results[0] == "plain:1: word two"
    assert [file.path for event in bench.of("landed") for file in event.files] == [str(project / "plain")]


@pytest.mark.parametrize("way", ["default", "configured", "local", "subfolder"])
def test_history_judges_names_again_once_the_rules_change(project, home, way):
    scopes = Scopes(project, home / "store")
    before = scopes.enter(None, "", None)
    assert not scopes.ignores(before, "secret", False)
    prepare(project, way)
    after = scopes.enter(None, "", None)
    assert scopes.ignores(after, "secret", False)
    assert before.key != after.key == scopes.enter(None, "", None).key
