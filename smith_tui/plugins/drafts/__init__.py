"""Private views of the project, in which an agent works unasked. It is loaded when the first one is needed."""

from smith_tui.api import Smith
from smith_tui.plugins.drafts.mode import mind_the_network
from smith_tui.plugins.drafts.options import Options


def setup(smith: Smith) -> None:
    mind_the_network(smith, Options.read(smith.settings, "[plugin.drafts]"))
