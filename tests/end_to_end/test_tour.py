"""`smith --demo`, followed as its panel says."""

import contextlib

import pytest

from rig.counterparts import need_bubblewrap
from rig.smith import COMMAND, Screen
from rig.terminal import Terminal
from smith_tui.cli.tour.project import FILES

FORBID_NAMESPACES = 'echo 0 > /proc/sys/user/max_user_namespaces && exec setpriv --bounding-set=-sys_admin "$@"'
NO_NAMESPACES = "unshare", "-r", "sh", "-c", FORBID_NAMESPACES, "sh"
NO_SANDBOX = """
from smith_tui.plugins._confinement import mechanisms
mechanisms.failure_of = lambda wrap, folder: "this kernel lacks it"
"""


@contextlib.contextmanager
def tour(smith, temporary, wrapper=(), size=(120, 40)):
    env = {name: value for name, value in smith.env.items() if "KEY" not in name} | {"TMPDIR": str(temporary)}
    with Terminal([*wrapper, COMMAND, "--demo"], smith.project, env, *size) as terminal:
        screen = Screen(terminal, [])
        screen.see("not a real model")
        (shop,) = temporary.glob("smith-tour-*/shop")
        yield screen, shop
        assert screen.quit() == 0
    assert not shop.parent.exists()
    assert not list(smith.home.iterdir())


def drop_the_print(screen):
    screen.review("hunk 1 of 2", "press ] to go to it", "exit 0")
    screen.press("]")
    screen.see("hunk 2 of 2")
    screen.press(" ")
    screen.see("dropped")


@pytest.mark.parametrize(("wrapper", "size"), [((), (80, 24)), (NO_NAMESPACES, (120, 40))], ids=["best", "copy"])
def test_the_tour_lands_two_drafts_undoes_one_and_leaves_nothing(smith, tmp_path, wrapper, size):
    need_bubblewrap("A tour without questions")
    with tour(smith, tmp_path, wrapper, size) as (screen, shop):
        drop_the_print(screen)
        assert (shop / "cart.py").read_text() == FILES["cart.py"]
        assert not wrapper or b"(copy)" in screen.terminal.output
        screen.answer("y")
        screen.see("type /draft tidy up")
        assert (shop / "cart.py").read_text() == FILES["cart.py"].replace("price for", "price * quantity for")
        screen.submit("/draft tidy up")
        screen.see("/drafts: 1 waiting")
        screen.submit("/drafts")
        screen.see("Conversations and drafts")
        screen.press("\r")
        screen.review("Gift cards", "Press y all the same")
        screen.answer("y")
        screen.see("Type /undo")
        assert not (shop / "NOTES.md").exists()
        screen.submit("/undo")
        screen.review("Undo", "Gift cards")
        screen.answer("y")
        screen.see("That is the tour")
        assert (shop / "NOTES.md").read_text() == FILES["NOTES.md"]


def test_the_tour_says_why_commands_ask_where_none_can_be_confined(smith, tmp_path):
    smith.write({"site/sitecustomize.py": NO_SANDBOX}, under=tmp_path)
    smith.env["PYTHONPATH"] = str(tmp_path / "site")
    with tour(smith, tmp_path) as (screen, shop):
        screen.review("y run", "so they still ask")
        screen.press("y")
        screen.review("Now the tests again", "y run")
        screen.press("y")
        drop_the_print(screen)
        screen.answer("y")
        screen.see("It has landed")
        assert "price * quantity" in (shop / "cart.py").read_text()


def test_the_tour_goes_on_after_a_draft_is_discarded_or_sent_back(smith, tmp_path):
    need_bubblewrap("A tour without questions")
    with tour(smith, tmp_path) as (screen, shop):
        screen.review("hunk 1 of 2")
        screen.answer("n")
        screen.see("your files never changed")
        screen.submit("once more")
        drop_the_print(screen)
        screen.press("r")
        screen.see_no("y land")
        screen.submit("no prints")
        screen.review("hunk 1 of 1", "Press y to land")
        assert (shop / "cart.py").read_text() == FILES["cart.py"]
        screen.answer("y")
        screen.see("It has landed")
