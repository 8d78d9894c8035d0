"""Load what the first answer needs before it arrives."""

from pathlib import Path

from smith_tui.ui.chat.blocks import Page
from smith_tui.ui.chat.markdown.prose import Prose
from smith_tui.ui.theme import Theme


def preload(theme: Theme) -> None:
    """Blocking: call it in a thread after the first paint. It loads the Markdown parser and the commonest lexers."""
    Prose("text\n```python\npass\n```\n```bash\ntrue\n```").lines(Page(80, theme, Path()))
