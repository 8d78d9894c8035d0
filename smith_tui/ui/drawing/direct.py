"""Send a widget's changed rows straight to the terminal.

Textual's own way takes several turns of the event loop, each shared with a streaming reply, and composes the rows anew.
"""

from collections.abc import Mapping

from rich.console import Console
from textual._compositor import CompositorUpdate
from textual.geometry import Offset, Region
from textual.strip import Strip
from textual.widget import Widget


def send_rows(widget: Widget, rows: Mapping[int, Strip]) -> bool:
    """False, with nothing sent, if the widget may be covered or clipped."""
    app = widget.app
    if app._batch_count or not widget.is_attached or not widget.screen.is_active:
        return False
    in_front: list[Region] = []
    for other, (region, clip) in widget.screen._compositor.visible_widgets.items():
        if other is widget:
            if region.size != widget.size or not clip.contains_region(region) or any(map(region.overlaps, in_front)):
                return False
            app._display(widget.screen, _Rows(region.offset, rows))  # type: ignore[arg-type]  # it needs no Rich form
            return True
        in_front.append(region)
    return False


class _Rows(CompositorUpdate):
    def __init__(self, corner: Offset, rows: Mapping[int, Strip]) -> None:
        self._corner, self._rows = corner, rows

    def render_segments(self, console: Console) -> str:
        left, top = self._corner
        return "".join([f"\x1b[{top + y + 1};{left + 1}H{row.render(console)}" for y, row in self._rows.items()])
