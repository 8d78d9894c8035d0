"""Load what the first answer needs before it arrives."""

from pathlib import Path

from smith_tui.model.events import TextDelta
from smith_tui.ui.chat.blocks import Page
from smith_tui.ui.chat.transcript import Transcript
from smith_tui.ui.theme.theme import Theme


def preload(theme: Theme) -> None:
    """Blocking: call it in a thread after the first paint. It loads the Markdown parser and the commonest lexers."""
    transcript = Transcript()
    transcript.apply(TextDelta("text\n```python\npass\n```\n```bash\ntrue\n```"))
    for block in transcript.entries[0].blocks(expanded=False):
        block.lines(Page(80, theme, Path()))
