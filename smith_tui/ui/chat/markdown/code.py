"""A run of lines from a code block."""

from collections.abc import Sequence

from smith_tui.model.frozen import frozen
from smith_tui.ui.chat.blocks import Line, Page
from smith_tui.ui.chat.markdown.margin import NO_MARGIN, Margin
from smith_tui.ui.drawing.safe import visible
from smith_tui.ui.drawing.syntax import highlight


@frozen
class Code:
    source: str
    language: str = ""
    margin: Margin = NO_MARGIN
    continues: bool = False
    """The block before it is from the same fence."""

    def lines(self, page: Page) -> Sequence[Line]:
        # The bar marks code where the theme has no background to do it.
        lead, hang = [page.ink("▏ ", "surface border")], [page.ink("▏↪", "surface border")]
        ground = page.theme.style("surface")
        styled = highlight(visible(self.source).split("\n"), self.language, page.theme)
        return self.margin.around([Line(segments, lead, hang, "code", ground) for segments in styled], page)


def language_in(info: str) -> str:
    """The language in a fence's label, such as `python title="x"` or `rust,ignore`."""
    return next(iter(info.replace(",", " ").replace(":", " ").split()), "")
