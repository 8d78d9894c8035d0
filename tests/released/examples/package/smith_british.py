"""A plugin in a package of its own. It is on once it is installed beside Smith."""

from smith_tui.api import Smith


def setup(smith: Smith) -> None:
    smith.add_prompt("Use British spelling.")
