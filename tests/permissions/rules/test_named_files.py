"""The files that a command names by pattern, option or script, checked against the real programs."""

import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rig.trees import plant
from smith_tui.model.actions import Command
from smith_tui.permissions.rules import command_effects
from smith_tui.permissions.rules.inline_scripts import effects
from smith_tui.permissions.rules.ruleset import Rules

TREE = {"api/.env": "SECRET\n", "keys/v1/a": "SECRET\n", "a.lock": "1\n", "new/a.lock": "2\n", "f": "2\n"}


def judge(project, text, allow=()):
    return Rules(project, allow, ["read(.env)", "read(keys/v1/)", "edit(./a.lock)"]).judge(Command(text, project)).kind


@pytest.mark.parametrize(
    "text",
    [
        *("cat */.env", "cat k*/*/*", "cat a?[[:lower:]]/.e*", "cat [^x]pi/.env", "cat < a*/.env"),
        *("cd a*i && cat .env", "cat {x,a{p,q}i}/.e{n,m}v", "cat 'keys'/v{1..2}/a", "sed 'r api/.env' f"),
        *("shopt -s globstar; cat **/a", "shopt -s dotglob; cat api/*", "sed '1e cat api/.env' f"),
        *("""awk 'BEGIN {getline x < "api/.env"; print x}'""", """awk 'BEGIN {system("cat api/.env")}'"""),
        *("perl -pi -e s/1/2/ a.lock", "perl -0777 -i.bak -pe s/1/2/ a.lock", "sed -Ei s/1/2/ a.l*"),
        *("cp new/a.lock .", "cp new/* ./", "cp -t . new/a.lock", "cp --target-directory=. new/a.lock"),
        *("cp -r new/. .", "cp -rT new .", "cp f a.lock -v", "cd new && cp a.lock ..", "mv new/a.lock ."),
        *("install new/a.lock . -m 644", "ln -f new/a.lock", "ln -sf new/a.lock .", "gzip a.lock"),
        *("sed -n 'w a.lock' f", "sed -ne p -e '/2/W a.lock' f", "sed 's/2/3/gw a.lock' f", "sort -ro a.lock f"),
        *("sort -oa.lock f", "sort --output=a.lock f", "uniq f a.lock", "dd if=f of=a.lock", "tee a.{lock,b} < f"),
        *("""awk '{print > "a.lock"}' f""", "find f -fprint a.lock", "tar cf a.lock f", "echo 2 > a.l*k"),
        *("rsync -I -r new/ .", 'ruby -pi -e \'$_.tr!("1", "2")\' a.lock', "gawk -i inplace '{print 2}' a.lock"),
    ],
)
def test_command_that_would_show_or_change_a_denied_file_is_refused(project, text):
    plant(project, TREE)
    assert judge(project, text) == "deny"
    done = subprocess.run(["bash", "-c", text], cwd=project, capture_output=True, errors="replace")
    lock = project / "a.lock"
    if done.returncode != 127 and "option" not in done.stderr:  # the program, or its GNU form, may be missing
        assert "SECRET" in done.stdout or not lock.exists() or lock.read_bytes() != b"1\n"


@pytest.mark.parametrize(
    "text",
    [
        *("cat api/*", "cat */a.lock", "cp a.lock new", "cp -t new a.lock", "cp f .", "cp -r new other", "cat '{a,b}'"),
        *("perl -Mstrict -ne print a.lock", "sed 's/w a.lock//' a.lock", "sort -o f a.lock", "gzip -c a.lock"),
        *("uniq a.lock", "grep -o a.lock f", "tar xf a.lock", "git diff a.lock", "dd if=a.lock of=f"),
    ],
)
def test_command_that_leaves_them_alone_is_not(project, text):
    plant(project, TREE)
    assert judge(project, text) == "none"


def test_pattern_too_wide_to_check_is_refused(project, monkeypatch):
    plant(project, TREE)
    monkeypatch.setattr(command_effects, "_MAX_LISTED", 3)
    assert judge(project, "cat */x") == "deny"


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        *((text, "allow") for text in ("sed -n 1,3p w", "sed -n '/w x/,$ {s|a/w|e|gp;q}' f", "sed 's/[/]w/e/' f")),
        *((text, "allow") for text in ("sed -e 'a w x' f", "sed 's/a/b/w /dev/stdout' f", "perl -ne print f")),
        *((text, "allow") for text in ("awk -F'|' '$1 > 2 || /a|b/ {print ($1 > 3), \">\"}' f", "uniq -f 1 f")),
        *((text, "none") for text in ("sed -n '1,3w x' f", "sed -n -e p --expression='W x' f", "sed 1e f")),
        *((text, "none") for text in ("sed s/a/b/e f", "sed -f script f", "sed 's/a/b/ w x' f", "perl -pi -e 1 f")),
        *((text, "none") for text in ("awk '{print $1 > $2}' f", "awk '{print | \"sh\"}' f", "awk -f x f", "uniq f x")),
    ],
)
def test_script_that_writes_or_runs_does_not_ride_on_an_allow_rule(project, text, kind):
    assert judge(project, text, ["bash(sed *)", "bash(awk *)", "bash(perl *)", "bash(uniq *)"]) == kind


@pytest.mark.skipif(
    not shutil.which("sed") or subprocess.run(["sed", "--sandbox", "p", "/dev/null"], capture_output=True).returncode,
    reason="GNU sed is not installed",
)
@settings(max_examples=400)
@given(st.lists(st.sampled_from([*"s/;{}\n\\[]we p1a#", "s/a/b/", "/a/", "w x", ":x", "bx", "y/a/b/"]), max_size=7))
def test_no_script_that_sed_itself_takes_for_more_than_printing_is_missed(pieces):
    arguments = ("-n", "-e", "".join(pieces))
    done = subprocess.run(["sed", "--sandbox", *arguments, "/dev/null"], capture_output=True, text=True)
    if "sandbox" in done.stderr:
        assert effects("sed", arguments)
