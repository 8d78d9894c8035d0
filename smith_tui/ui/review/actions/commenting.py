"""Comment on a line. The comments go to the model with the decision."""

from smith_tui.ui.review.state.review import WHOLE_FILE, Spot
from smith_tui.ui.review.state.session import Box, Session


def begin(session: Session) -> None:
    viewer = session.viewer
    if not viewer.row.spots:
        viewer.go_to(viewer.rows.first_change(viewer.row.page, viewer.row.hunk))
    comments, spots = session.review.comments, viewer.row.spots
    if not spots:
        session.say("There is no line to comment on. A rejection can carry a reason.")
        return
    spot = next((spot for spot in spots if spot in comments), spots[0])
    session.box = Box(title(spot), "save", _submit, comments.get(spot, ""), spot)


def title(spot: Spot) -> str:
    if spot.line == WHOLE_FILE:
        return "Comment on this file"
    return f"Comment on {'old ' if spot.side == 'old' else ''}line {spot.line + 1}"


async def _submit(session: Session, box: Box) -> None:
    assert isinstance(box.about, Spot)
    session.viewer.review = session.review.comment(box.about, box.text)
