"""A small app for the tests beside it to run in a pseudo-terminal. What happens to it goes to the file `log`."""

import sys
from pathlib import Path

from smith_tui.ui.composer.composer import Composer
from smith_tui.ui.terminal.attention import alert, set_title
from smith_tui.ui.terminal.clipboard import copy
from smith_tui.ui.terminal.driver import driver_class
from smith_tui.ui.theme.app import ThemedApp


def log(line):
    with open("log", "a") as file:
        print(line, file=file)


class Host(ThemedApp):
    def compose(self):
        yield Composer(Path.cwd(), Path.home() / "history", list, placeholder="ready")

    def on_mount(self):
        set_title(self, "a\x07\x1b]title")
        self.set_interval(0.02, Path("running").touch)

    def on_composer_sent(self, sent):
        log(f"sent {sent.text!r}")

    def on_background_reported(self, background):
        log(f"light {background.light}")

    async def on_key(self, event):
        event.prevent_default()
        match event.key:
            case "ctrl+d":
                self.exit()
            case "ctrl+z":
                self.action_suspend_process()
            case "ctrl+x":
                raise RuntimeError("a crash")
            case "ctrl+n":
                alert(self, "done\x1b")
            case "ctrl+o":
                log(await copy(self, "héllo"))
        log(event.key)


if __name__ == "__main__":
    app = Host(driver_class=driver_class(kitty_keyboard="--plain" not in sys.argv))
    app.run()
    sys.exit(app.return_code)
