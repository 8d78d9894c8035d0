"""Drop or keep a hunk, or all of a file."""

from smith_tui.ui.review.state.session import Session


def hunk(session: Session) -> None:
    viewer = session.viewer
    row = viewer.row
    page = viewer.review.pages[row.page]
    if row.kind not in ("hunk", "line"):
        file(session)
        return
    viewer.review = viewer.review.toggle(row.page, row.hunk)
    if page.is_view and len(page.hunks) > 1:
        session.say("A readable view is dropped and kept whole. Its bytes can be taken hunk by hunk.")
    elif page.indivisible and len(page.hunks) > 1:
        session.say("This change cannot be taken in part, so its hunks are dropped and kept together.")


def file(session: Session) -> None:
    if session.viewer.in_preface:
        session.say("Move down to a hunk first.")
    else:
        session.viewer.review = session.review.toggle_file(session.viewer.row.page)
