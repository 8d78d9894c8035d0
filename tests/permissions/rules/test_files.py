"""Allow and deny rules for reading and changing files."""

import pytest

from smith_tui.model.actions import Command
from smith_tui.model.changes import ChangeSet, FileChange, FileState
from smith_tui.model.decisions import Read
from smith_tui.permissions.rules.ruleset import Rules


def edit(*paths):
    return ChangeSet(tuple(FileChange(path, None, FileState(b"x")) for path in paths))


def make(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("secret")
    return path


@pytest.mark.parametrize(
    ("pattern", "inside", "outside"),
    [
        (".env", [".env", "a/b/.env", ".env/x"], [".env.example", "x.env"]),
        ("*.pem", ["a.pem", ".pem", "x/a.pem", "new\nline.pem"], ["a.pemx"]),
        ("*.{pem,key}", ["a.pem", "a.key"], ["a.pub"]),
        ("id_[a-d]?", ["id_a1"], ["id_e1", "id_a/x"]),
        ("[!a]x", ["bx"], ["ax"]),
        ("secrets/", ["secrets", "secrets/a", "x/secrets/a"], ["secrets2/a"]),
        ("src/*.py", ["src/a.py"], ["src/x/a.py", "x/src/a.py"]),
        ("src/**", ["src", "src/a", "src/x/a"], ["src2/a"]),
        ("src/**/a.py", ["src/a.py", "src/x/y/a.py"], ["a.py"]),
        ("**/gen/*", ["gen/a", "x/gen/a"], ["gen"]),
        ("./a", ["a"], ["x/a"]),
        ("a\\*", ["a*"], ["ab"]),
        ("a[", ["a["], ["a"]),
        ("~$*", ["~$draft"], ["draft"]),
    ],
)
def test_patterns_read_like_gitignore(project, pattern, inside, outside):
    allowing, denying = Rules(project, [f"edit({pattern})"], []), Rules(project, [], [f"read({pattern})"])
    for name in inside + outside:
        assert (allowing.judge(edit(project / name)).kind == "allow") == (name in inside), name
        assert denying.hides(project / name) == (name in inside), name


def test_patterns_can_start_at_home_the_root_or_the_parent(project, home):
    rules = Rules(project, ["read(~/notes/**)", f"read({home}/papers)", "read(../lib/*.h)"], [])
    for path in (home / "notes/a", home / "papers/b", project.parent / "lib/c.h"):
        assert rules.judge(Read(path)).kind == "allow"
    assert rules.judge(Read(home / "notes/../.ssh/key")).kind == "none"


def test_denied_name_is_denied_outside_the_project_but_not_for_the_projects_own_path(project):
    rules = Rules(project, [], ["read(.env)", f"read({project.name})"])
    assert rules.hides(project.parent / "other/.env")
    assert not rules.hides(project / "a.py")


def test_deny_rule_with_a_leading_slash_also_holds_from_the_project(project):
    assert Rules(project, [], ["read(/secrets)"]).hides(project / "secrets/a")


def test_denied_file_stays_denied_by_any_other_name(project):
    make(project / ".env")
    make(project / "secrets/deep/key")
    (project / "alias").symlink_to(".env")
    (project / "door").symlink_to("secrets/deep")
    rules = Rules(project, ["read"], ["read(.env)", "read(secrets/**)"])
    for name in ("alias", "src/../.env", "door", "door/key", "door/../other", "secrets/deep/key"):
        assert rules.judge(Read(project / name)).kind == "deny", name
        assert rules.hides(project / name), name


def test_target_of_a_denied_link_is_denied(project, home):
    rules = Rules(project, [], ["read(.env)", "read(vault/*.key)"])
    targets = [make(project / "values.txt"), make(home / "safe/a.key")]
    assert rules.judge(Read(targets[0])).kind == "none"
    (project / "app").mkdir()
    (project / "app/.env").symlink_to(targets[0])
    (project / "vault").symlink_to(home / "safe")
    for path in (*targets, project / "app/.env"):
        assert rules.judge(Read(path)).kind == rules.judge(edit(path)).kind == "deny"
    assert not rules.hides(home / "safe/readme")


def test_link_loop_and_impossible_path_get_a_verdict(project):
    (project / "loop").symlink_to("loop")
    rules = Rules(project, ["read(src/**)"], ["read(.env)"])
    assert {rules.judge(Read(project / name)).kind for name in ("loop/x", "a\0b", "x" * 5000)} == {"none"}


def test_read_deny_blocks_edits_but_edit_deny_leaves_reads(project):
    rules = Rules(project, ["edit(*)"], ["read(.env)", "write(*.lock)"])
    assert rules.judge(edit(project / "a", project / ".env")).why == "the rule read(.env) denies .env"
    assert rules.judge(edit(project / "uv.lock")).kind == "deny"
    assert rules.judge(Read(project / "uv.lock")).kind == "none"


def test_every_change_of_a_set_must_be_allowed(project):
    verdict = Rules(project, ["edit(src/**)"], []).judge(edit(project / "src/a", project / "b"))
    assert (verdict.kind, verdict.why) == ("none", "b is not allowed by any rule")


@pytest.mark.parametrize("pattern", ["*", "**", "**/*", "./**", "."])
def test_broad_allow_rule_stays_in_the_project_and_out_of_git_and_smith(project, home, pattern):
    (project / "out").symlink_to(home)
    (project / "hooks").symlink_to(".git/hooks")
    rules = Rules(project, [f"edit({pattern})"], [])
    assert rules.judge(edit(project / "src/a.py", project / ".gitignore")).kind == "allow"
    for name in ("../x", "out/x", "out", ".git/config", "sub/.GIT/config", "hooks/pre-commit", ".smith/config.toml"):
        assert rules.judge(edit(project / name)).kind == "none", name


def test_link_cannot_carry_an_allow_rule_elsewhere(project, home):
    (project / "docs").symlink_to(home)
    assert Rules(project, ["edit(docs/**)"], []).judge(edit(project / "docs/x")).kind == "none"


def test_rule_that_names_a_guarded_folder_reaches_it(project):
    assert Rules(project, ["edit(.git/info/*)"], []).judge(edit(project / ".git/info/exclude")).kind == "allow"


def test_broad_allow_rule_in_a_home_folder_does_not_reach_smiths_own_files(home):
    rules = Rules(home, ["edit(*)"], [])
    assert rules.judge(edit(home / "notes")).kind == "allow"
    assert rules.judge(edit(home / ".config/smith/config.toml")).kind == "none"


@pytest.mark.parametrize(
    ("text", "denied"),
    [
        *((text, True) for text in ("cat .env", "wc < .env", "cat './.e'nv", "cat .en*", "sh -c 'head .env'")),
        *((text, True) for text in ("source .env", "x --file=.env", "git show HEAD:.env", "echo $(<.env)")),
        *((text, True) for text in ("cat ~/.ssh/key", "cat $HOME/.ssh/key", "cd ~ && cat .ssh/key", "cat alias")),
        *((text, True) for text in ("echo > a.lock", "echo > .env", "rm a.lock", "sed -i s/a/b/ a.lock")),
        *((text, False) for text in ("cat a.lock", "cp a.lock b", "echo .env >> .gitignore", "cat *", "ls -a")),
        ("grep -r x --exclude=.env .", False),
    ],
)
def test_command_that_plainly_names_a_denied_file_is_denied(project, home, text, denied):
    for path in (project / ".env", project / "a.lock", home / ".ssh/key"):
        make(path)
    if "alias" in text:
        (project / "alias").symlink_to(".env")
    rules = Rules(project, [], ["read(.env)", "read(~/.ssh)", "edit(*.lock)"])
    assert (rules.judge(Command(text, project)).kind == "deny") == denied
