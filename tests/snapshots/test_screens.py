"""Each screen of the real app, compared with the files beside this one. `make snapshots` updates them.

Nothing here imports Smith: it is driven by keys, and by a scripted model. One run walks through many screens.
"""

import contextlib
import re
import tempfile
import time
from pathlib import Path

import pytest

from rig.counterparts import need_bubblewrap
from rig.scripted_model import Reply, ScriptedModel
from rig.smith import BY_HAND, COMMAND, Screen, Smith, bash, call, edit, script, together
from rig.snapshot import expect
from rig.terminal import Terminal

CART = '''\
"""A shopping cart. Prices are in cents."""

from dataclasses import dataclass, field


@dataclass
class Cart:
    items: list[tuple[str, int, int]] = field(default_factory=list)
    discount_percent: int = 0

    def add(self, name: str, price: int, quantity: int = 1) -> None:
        self.items.append((name, price, quantity))

    def subtotal(self) -> int:
        return sum(price for _, price, quantity in self.items)

    def discount(self) -> int:
        return self.subtotal() * self.discount_percent // 100

    def is_empty(self) -> bool:
        return not self.items

    def total(self) -> int:
        return self.subtotal() - self.discount()
'''
FILES = {"cart.py": CART, "NOTES.md": "# Notes\n\n- Gift cards\n", "prices.json": '{"cup": 450, "teapot": 1800}\n'}
ANSWER = """\
## The cause

`subtotal` ignores the **quantity**, so *four* cups cost as much as one.

| Cart | Now | Should be |
|---|--:|--:|
| 4 cups | 450 | 1800 |

```python
return sum(price * quantity for _, price, quantity in self.items)
```

- It needs one edit.
> Prices are in cents.
"""
PLAN = "# Add gift cards\n\n1. Add `GiftCard` to `cart.py`.\n2. Take it off the **total**.\n3. Run the tests.\n"
PLUGIN = """\
from smith_tui.api import Answer, ExternalCall, tool

@tool("open_ticket", "Open a ticket.", schema={"type": "object"})
async def open_ticket(arguments, files):
    async def run(progress):
        return Answer("Opened.")

    return ExternalCall("open_ticket", run, arguments["title"], "labels: bug")

def setup(smith):
    async def name(_):
        await smith.ask("What is the shop called?", "Tea & Co")

    smith.add_tool(open_ticket)
    smith.add_command("shop", "Name the shop", name)
    smith.add_command("sandboxed", "Switch the sandbox on", lambda _: smith.require("sandbox"))
"""
IDLE = "all actions"


class Walk(Screen):
    def __init__(self, terminal, model, folder, masks):
        super().__init__(terminal, model.requests)
        self.url, self.folder, self.masks = model.url, folder, masks

    def shows(self, name, cue):
        expect(self.terminal, self.folder / f"{name}.txt", cue, self.masks)

    def press(self, keys):
        time.sleep(BY_HAND)  # the last key may have been read only just now
        super().press(keys)

    def ended(self, words):
        """Wait until the turn is over that ends in these words."""
        self.see(words)
        self.see_no("esc stop")

    def start_over(self):
        """So that a change in one screen does not show in all that follow."""
        self.submit("/new")
        self.see("A new conversation")


@pytest.fixture
def smith():
    """Its home has the same length of path on every machine, so that lines wrap alike."""
    parent = Path("/tmp").resolve()
    with tempfile.TemporaryDirectory(prefix="smith".ljust(20 - len(str(parent)), "-"), dir=parent) as home:
        smith = Smith(Path(home), Path(home, "shop"))
        smith.write(FILES)
        smith.configure('[models."*"]\ncontext_window = 1000000\n')  # so that the share in use is always 1%
        smith.env["COLORTERM"] = "truecolor"
        yield smith


@pytest.fixture(params=["dark-120x40", "dark-80x24", "light-120x40", "light-80x24"])
def walk(request, smith):
    theme, size = request.param.split("-")

    @contextlib.contextmanager
    def walk(*replies, plugins=(), provider=True, mode="ask"):
        flags = ["--theme", f"smith-{theme}", *(f"--plugin={name}" for name in plugins)]
        with ScriptedModel(script(replies)) as model:
            smith.env["ANTHROPIC_BASE_URL"] = model.url
            argv = smith.argv(model.url, mode=mode, flags=flags) if provider else [COMMAND, *flags]
            with Terminal(argv, smith.project, smith.env, *map(int, size.split("x")), colours=True) as terminal:
                masks = {re.escape(str(smith.home)): "#", r"(?<=Smith )\d+\.\d+\.\d+": "#", "[⠀-⣿]": "⠿"}
                masks["(?<=[Dd]raft )[0-9a-f]{6}"] = "#"
                yield Walk(terminal, model, Path(__file__).with_name(request.param), masks)

    return walk


def saying(text, *replies):
    return Reply(text, together(*replies).calls, chunk=64)


def test_the_set_up_the_chat_and_the_dialogs(smith, walk):
    smith.env = {name: value for name, value in smith.env.items() if "KEY" not in name}
    smith.write({".smith/config.toml": '[permissions]\nallow = ["bash(echo *)"]\n'})
    smith.plugin("shop", PLUGIN)
    look = call("read", path="cart.py"), call("read", path="missing.py"), bash("echo one; echo two")
    options = [{"label": "Round down", "description": "as now"}, {"label": "Round to nearest"}]
    ask = call("ask_user", questions=[{"question": "How should discounts round?", "options": options}])
    replies = saying("I'll look first.", *look), Reply(ANSWER, chunk=64), ask
    with walk(*replies, plugins=["ask"], provider=False) as screen:
        screen.shows("dialog-trust", "? more")
        screen.press("y")
        screen.shows("set-up", "Take the tour")
        screen.press("anthropic\r")
        screen.see("Paste your anthropic key")
        screen.terminal.paste("not-a-key")
        screen.shows("set-up-key", "••••")
        screen.terminal.escape()
        screen.see("Take the tour")
        screen.press("another\r")
        screen.see("The server's URL")
        screen.submit(screen.url)
        screen.shows("chat-empty", "Smith now uses")
        screen.submit("please find why the total is wrong")
        screen.shows("chat", "Prices are in cents.")
        screen.terminal.paste("now look at ")
        screen.press("@car")
        screen.shows("chat-mention", "@car")
        screen.press("\x03")
        screen.see_no("now look at")
        screen.start_over()
        screen.submit("/mode")
        screen.shows("dialog-picker", "read-only")
        screen.terminal.escape()
        screen.see_no("read-only")
        screen.submit("/shop")
        screen.shows("dialog-question", "What is the shop called?")
        screen.terminal.escape()
        screen.see_no("What is the shop called?")
        screen.submit("please ask me")
        screen.shows("dialog-choice", "Round to nearest")


def test_the_reviews(smith, walk):
    smith.write({"supplier.txt": "Teapots cost 900.\n"}, under=smith.home)
    smith.plugin("shop", PLUGIN)
    fix = edit("cart.py", ("sum(price for _,", "sum(price * quantity for _,"))
    several = together(
        edit("cart.py", ("Prices are in cents.", "Prices are in euro cents."), ("- self.discount()", "- 1")),
        edit("prices.json", ("450", "475")),
        call("write", path="CHANGES.md", content="# Changes\n\n- Cups cost more.\n"),
    )
    replies = [
        *(bash("mkdir -p build && cp cart.py build/"), Reply("Not built.")),
        *(call("open_ticket", title="Totals are wrong"), Reply("No ticket.")),
        *(call("read", path="~/supplier.txt"), Reply("Not read.")),
        *(call("propose_plan", plan=PLAN), Reply("No plan.")),
        *(saying("The quantity is missing.", fix), several, Reply("Both are done.")),
        bash("sed -i s/discount_percent/percent_off/ cart.py && rm NOTES.md"),
    ]
    with walk(*replies, plugins=["plan"]) as screen:
        screen.see("Nothing lands unseen")
        screen.submit("please build it")
        screen.shows("review-command", "? more")
        screen.press("a")
        screen.shows("dialog-always", "this project")
        screen.terminal.escape()
        screen.review()
        screen.answer("n")
        screen.ended("Not built.")
        for name, last in [("external-call", "No ticket."), ("outside-read", "Not read."), ("plan", "No plan.")]:
            screen.start_over()
            screen.submit("please go on")
            screen.shows(f"review-{name}", "? more")
            screen.answer("n")
            screen.ended(last)
        screen.start_over()
        screen.submit("please fix it")
        screen.shows("review-edit", "? more")
        screen.press("y")
        screen.review("3 files")
        screen.shows("review-files", "? more")
        screen.press("]")
        screen.see("hunk 2 of 4")
        screen.press(" ")
        screen.see("✗ dropped")
        screen.press("]")
        screen.see("hunk 3 of 4")
        screen.press("c")
        screen.see("Comment on")
        screen.submit("Ask the supplier first.")
        screen.review("┃ Ask the supplier")
        screen.shows("review-dropped-and-commented", "? more")
        screen.answer("y")
        screen.ended("Both are done.")
        screen.shows("chat-landed", IDLE)
        screen.submit("/diff")
        screen.shows("review-diff", "? more")
        screen.terminal.escape()
        screen.see(IDLE)
        screen.submit("/undo")
        screen.shows("review-undo", "? more")
        screen.terminal.escape()
        screen.see(IDLE)

        need_bubblewrap("The last screen, a rehearsal,")
        screen.start_over()
        screen.submit("/sandboxed")
        screen.see("· sandbox")
        screen.submit("please rename it")
        screen.review("t rehearse")
        screen.press("t")
        screen.shows("review-rehearsal", "Rehearsal")


def test_the_review_of_a_draft(smith, walk):
    need_bubblewrap("A draft")
    smith.write({".gitignore": "build/\n"})
    replies = [
        *(edit("cart.py", ("sum(price for _,", "sum(price * quantity for _,")), Reply("The quantity counts now.")),
        edit("cart.py", ("Prices are in cents.", "Prices are in euro cents.")),
        *(bash("mkdir build && cp cart.py NOTES.md build/"), bash("grep -q Vouchers NOTES.md"), Reply("It says euro.")),
    ]
    with walk(*replies, mode="draft") as screen:
        screen.see("Nothing lands unseen")
        screen.submit("please fix it")
        screen.review("No command ran")
        screen.press("r")
        screen.see("What should the model change?")
        screen.submit("Name the currency too.")
        screen.review("revised")
        screen.shows("review-draft", "? more")
