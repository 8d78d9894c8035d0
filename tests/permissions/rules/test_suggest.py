"""The rules that "always" offers, and rules for external tools."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from smith_tui.model.actions import Command, ExternalCall
from smith_tui.model.changes import ChangeSet, FileChange, FileState
from smith_tui.model.decisions import Read
from smith_tui.permissions.rules.ruleset import Rules

WORDS = ["git status", "rm", "ls", "env", "A=1", "npm run", "x", "*", "[*]", "a:*", "'a b'", '"(c)"', "\\;", "-delete"]
JOINTS = [" ", " ", " ", " && ", " | ", "; ", " > ", " 2>&1 ", " $x "]


def edit(*paths):
    return ChangeSet(tuple(FileChange(path, None, FileState(b"x")) for path in paths))


def call(name, subject=""):
    return ExternalCall(name, None, subject)


@pytest.mark.parametrize(
    ("text", "patterns"),
    [
        ("git status && rm -r tmp", ["git status *", "rm -r tmp"]),
        ("echo hi; pytest -q 2>&1 | tail -5", ["pytest *", "tail *"]),
        (".venv/bin/python -m pytest -x", [".venv/bin/python -m pytest *"]),
        ("CI=1 uv run pytest -x", ["CI=1 uv run pytest *"]),
        ("npm run build -- --watch", ["npm run build *"]),
        *((text, [text]) for text in ("make test", "just test", "./gradlew test", "mvn test", "uv run make test")),
        ("rm *", ["rm [*]"]),
        ("python build.py", ["python build.py"]),
        ("git push origin main", ["git push origin main"]),
        ("sudo cat a", ["sudo cat a"]),
        ("find . -delete", ["find . -delete"]),
        ("echo x > f", ["echo x > f"]),
        ("echo hi", []),
        ("curl x", []),
        ("cat > f <<E\nx\nE", []),
    ],
)
def test_suggestions_are_narrow_and_only_for_what_is_missing(project, text, patterns):
    rules = Rules(project, ["bash(echo *)"], ["bash(curl *)"])
    assert rules.suggest(Command(text, project)) == tuple(f"bash({pattern})" for pattern in patterns)


@settings(max_examples=300)
@given(st.lists(st.tuples(st.sampled_from(WORDS), st.sampled_from(JOINTS)), min_size=1, max_size=5))
def test_suggestions_allow_the_command_and_never_every_rm(project, pairs):
    command = Command("".join(word + joint for word, joint in pairs) + "y", project)
    widened = Rules(project, Rules(project, [], []).suggest(command), [])
    assert widened.judge(command).kind == "allow"
    assert widened.judge(Command("rm -rf other", project)).kind == "none"


@given(st.lists(st.text("ab.*?[]{},!~#\\ ()", min_size=1).filter(lambda name: name.strip(".")), min_size=1, max_size=3))
def test_suggestions_allow_a_file_of_any_name_and_not_its_neighbour(project, names):
    change = edit(project.joinpath(*names))
    widened = Rules(project, Rules(project, [], []).suggest(change), [])
    assert widened.judge(change).kind == "allow"
    assert widened.judge(edit(project / "neighbour")).kind == "none"


def test_file_suggestions_widen_to_a_folder_only_inside_the_project(project, home):
    rules = Rules(project, [], [])
    change = edit(project / "src/a.py", project / "src/b.py", project / "c.py", project / ".git/config", home / "d/e")
    assert rules.suggest(change) == ("edit(src/**)", "edit(./c.py)", "edit(./.git/config)", "edit(~/d/e)")
    (home / "notes").mkdir()
    assert rules.suggest(Read(home / "notes")) == ("read(~/notes/**)",)


def test_external_tools_are_judged_by_name_and_subject(project):
    rules = Rules(project, ["mcp__docs__*", "fetch(https://docs.test/*)"], ["mcp__*__delete*"])
    assert rules.judge(call("mcp__docs__search", "x")).kind == "allow"
    assert rules.judge(call("mcp__docs__delete_page")).kind == "deny"
    assert rules.judge(call("fetch", "https://docs.test/a")).kind == "allow"
    assert rules.judge(call("fetch", "https://docs.test.evil/")).kind == "none"
    assert rules.suggest(call("fetch", "https://a.test/*")) == ("fetch(https://a.test/[*])",)
    assert rules.suggest(call("mcp__db__query")) == ("mcp__db__query",)


@pytest.mark.parametrize("name", ["bash", "no such/name"])
def test_no_rule_is_offered_for_a_tool_that_rules_cannot_name(project, name):
    assert Rules(project, [], []).suggest(call(name)) == ()
