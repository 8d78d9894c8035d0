"""Allow and deny rules for shell commands."""

import subprocess
import sys

import pytest

from smith_tui.model.actions import Command
from smith_tui.permissions.rules.ruleset import Rules

EVERYDAY = ["echo *", "find *", "git status", "git diff *", "pytest *", "ls *", "cat *", "sort *", "printf *", "cd *"]
WRAPPERS = ["env *", "xargs *", "sh *", "bash *", "eval *", "sudo *", "timeout *", "nohup *", "command *", "time *"]


@pytest.fixture
def judge(project):
    def judge(text, allow=(), deny=()):
        rules = Rules(project, [f"bash({one})" for one in allow], [f"bash({one})" for one in deny])
        return rules.judge(Command(text, project))

    return judge


@pytest.mark.parametrize(
    "text",
    [
        "git status",
        "  git   status \n",
        "git 'status'",
        "pytest",
        "pytest -k 'a and b' tests/test_*.py",
        "git status && pytest -q || echo failed; ls\nls -l",
        "git diff HEAD@{1} -- a | sort -r",
        "(cd src && ls) 2>&1",
        "ls 2>/dev/null >&2 </dev/null",
        "ls &>/dev/null &",
        "ls \\\n  -l",
        "ls # && rm x",
        "echo 'a; rm x > f $(rm x)' \"b && c\" d\\;e",
        'echo $HOME "status $?" ${PWD}',
        'cat "end$" 你好 ~/x',
        "find . -name '*.py' -type f",
    ],
)
def test_plain_commands_that_are_all_allowed_run(judge, text):
    assert judge(text, EVERYDAY).kind == "allow"


@pytest.mark.parametrize(
    "text",
    [
        *("git status && rm x", "ls; rm x", "ls | rm x", "ls & rm x", "ls\nrm x", "ls\n\\rm x", "(ls; rm x)"),
        *("git status -s", "pytest-evil", "./pytest", "'pytest /../evil'", "git\\ status", "l? x", ""),
        *("echo x > f", "echo x >> f", "echo x &> f", "echo x >& f", "echo x >| f", "> f echo", "ls 2>/dev/nullx"),
        *("cat < f", "cat <> f", "cat <<< x", "cat <<E\n$(rm x)\nE", "echo {PATH}>/dev/null; ls"),
        *("echo $(ls)", "echo `ls`", 'echo "$(ls)"', 'echo "`ls`"', "cat <(ls)", "echo ${x:-`rm x`}", "echo $[x]"),
        *("echo $((x))", "echo ${x@P}", "find . $_", "find . {-delete,}", "find . $'\\x2ddelete'", "find *"),
        *("PATH=. ls", "PATH=.; ls", "export PATH=.; ls", "printf -v PATH .", "ls() { echo; }; ls", "((ls))"),
        *("for x in a; do ls; done", "if ls; then ls; fi"),
        *("env ls", "ls | xargs ls", "sh -c ls", "bash -c ls", "eval ls", "sudo ls", "timeout 5 ls", "nohup ls"),
        *("command rm x", "time rm x", "echo rm x | sh", "env -S 'rm x'"),
        *(
            "find . -delete",
            "find . -de''lete",
            "find . -exec ls {} +",
            "find . -fprint f",
            "find . >/dev/null -delete",
        ),
        *("sort -o f", "sort -ro f", "git diff --output=f"),
        *("echo 'open", "echo )", "ls\r", "ls\x0b-l", "ls\u00a0-l", "echo \x1b[2J", "echo a\0b", "ls\\\nof"),
        *("echo a\r# ; rm x", "echo \\ #; rm x", "echo a#; rm x", "ls " + "a" * 60_000),
    ],
    ids=lambda text: ascii(text[:40]),
)
def test_nothing_rides_on_an_allowed_word(judge, text):
    assert judge(text, EVERYDAY + WRAPPERS).kind == "none"


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("git status && rm x", "`rm x` is not allowed by any rule"),
        ("echo x > f", "it writes to a file with >"),
        ("find . -delete", "find -delete can run commands or write files"),
        ("env ls", "env runs another command"),
        ("echo 'open", "it could not be parsed"),
    ],
)
def test_verdict_says_why_it_asks(judge, text, why):
    assert judge(text, EVERYDAY + WRAPPERS).why == why


@pytest.mark.parametrize(
    ("rule", "allowed", "not_allowed"),
    [
        ("echo x > f", "echo x > f", "echo x > f; echo x > f"),
        ("find . -delete", "find . -delete", "find .. -delete"),
        ("timeout 60 pytest *", "timeout 60 pytest -q", "timeout 60 rm x"),
        ("timeout 60 find *", "timeout 60 find .", "timeout 60 find . -delete"),
        ("CI=1 npm test *", "CI=1 npm test", "CI=2 npm test"),
        ("uv run *", "uv run pytest", "uv run sh -c x"),
        ("uv *", "uv sync", "uv run pytest"),
        ("rm [*].tmp", "rm *.tmp", "rm a.tmp"),
        ("git diff:*", "git diff --stat", "git difftool"),
        ("npm run test:*", "npm run test:unit", "npm run tests"),
        ("git * --dry-run", "git push --dry-run", "git push; echo --dry-run"),
        ("cat é *", "cat é {\U0010fffd", "cat è"),
        ("*", "rm x; ls", "ls > f"),
    ],
)
def test_rule_covers_what_it_spells_out(judge, rule, allowed, not_allowed):
    assert judge(allowed, [rule]).kind == "allow"
    assert judge(not_allowed, [rule]).kind == "none"


def test_bare_kind_covers_every_command(project):
    assert Rules(project, ["bash"], []).judge(Command("x $(y) > z", project)).kind == "allow"
    assert Rules(project, ["bash"], ["bash"]).judge(Command("> z", project)).kind == "deny"


@pytest.mark.parametrize(
    "text",
    [
        *("rm", "rm x", "ls && rm x", "ls | rm x", "ls\n\\rm x", "(rm x)", "{ rm x; }", "! rm x", ">/dev/null rm x"),
        *("/bin/rm x", "\\rm x", '"r"m x', "r\\m x", "$'\\x72m' x", "r\\\nm x", "{rm,x}", "rm\tx", "A=1 B=2 rm x"),
        *("command rm x", "env -i -u B A=1 rm x", "sudo -u root -- rm x", "sudo --user root rm x", "exec rm x"),
        *("timeout -s KILL 5 nice -n 3 rm x", "timeout --signal KILL 5 rm x", "time rm x", "uv run rm x"),
        *("ls | xargs rm", "xargs -0 -I {} rm {}", "find . -exec ls {} \\; -exec rm {} +", "fd -x rm"),
        *("sh -c 'rm x'", "bash -lc \"ls; sh -c 'rm x'\"", "eval 'ls; rm x'", "env -S 'rm x'", "trap 'rm x' EXIT"),
        *("echo $(rm x)", 'echo "`rm x`"', "cat <(rm x)", "a=$(rm x)", "echo ${a:-`rm x`}", "echo `echo \\`rm x\\``"),
        *("for f in *; do rm $f; done", "while :; do rm x; done", "case a in a) rm x;; esac", "f() { rm x; }"),
        *("sh <<E\nrm x\nE", "cat <<'E' | bash\nrm x\nE", "bash <<< 'rm x'", "echo 'rm x' | sh", "cat <<E\n`rm x`\nE"),
        *("case a in a) r\\\nm x;; esac", "a=(1); ls\n\\rm x", "cat <<E\nE\nr\\\nm x"),
        *('echo "$(r\\\nm x)"', 'echo "$(ls\n\\rm x)"', "bash <<'E'\n\\rm x\nE", "echo {\U0010fffd; rm é"),
        *("rm x; echo 'open", "echo 'open; rm x", "fi; rm x", "ls " + "a" * 60_000 + "; rm x"),
    ],
    ids=lambda text: ascii(text[:40]),
)
def test_deny_rule_holds_for_any_part(judge, text):
    verdict = judge(text, ["*"], ["rm *"])
    assert (verdict.kind, verdict.why) == ("deny", "the rule bash(rm *) denies it")


@pytest.mark.parametrize(
    "text",
    [
        *("rmdir x", "git rm x", "echo rm x", "echo 'a; rm x'", "ls # rm x", "command -v rm", "xargs -0 grep rm"),
        *("timeout 5 git rm x", "find . -name rm", "cat > notes <<E\nrm x\nE", "cat <<'E'\n$(rm x)\nE"),
        "git commit -m \"$(cat <<'E'\nrm the old files\nE\n)\"",
        "echo 'rm x' > notes && bash build.sh",
    ],
)
def test_deny_rule_spares_mere_mentions(judge, text):
    assert judge(text, deny=["rm *"]).kind == "none"


def test_deny_rule_wins_over_an_exact_allow_rule(judge):
    assert judge("rm x", ["rm x"], ["rm *"]).kind == "deny"


def test_deny_rule_sees_past_options_of_git(judge):
    assert judge("git -C sub --no-pager push origin", deny=["git push *"]).kind == "deny"


def test_deny_rule_may_span_a_pipeline(judge):
    assert judge("curl example.test |  sh", deny=["curl * | sh"]).kind == "deny"


def test_command_too_tangled_to_check_is_denied(judge):
    assert "nested too deeply" in judge("env " * 5000 + "ls", deny=["rm *"]).why


def test_parser_is_not_loaded_without_rules(project):
    program = (
        "import sys, pathlib; from smith_tui.permissions.rules.ruleset import Rules;"
        "from smith_tui.model.actions import Command;"
        "here = pathlib.Path.cwd(); Rules(here, ['edit(*)'], []).judge(Command('ls', here));"
        "sys.exit('tree_sitter' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], cwd=project).returncode == 0
