"""The keys worth showing for a review just now, most important first."""

from smith_tui.model.actions import Command
from smith_tui.model.changes import ChangeSet
from smith_tui.ui.review.keys import ALWAYS_KEYS, Keymap
from smith_tui.ui.review.session import Session

Hint = tuple[str, str]


def hints(session: Session, keymap: Keymap, focused: bool) -> list[Hint]:
    if not focused:
        choices = "finish or close" if session.proposal.landed else f"{_approving(session)} or reject"
        return [("tab", f"go to the review to {choices}")]
    if session.box:
        return [("enter", session.box.verb), ("esc", "cancel"), ("ctrl+j", "new line")]
    if session.panel == "always":
        return [*((name, key.description) for name, key in ALWAYS_KEYS.items()), ("esc", "back")]
    if session.panel:
        return [("esc", "back")]
    return [(labels[0], words) for action, words in _offered(session) if (labels := keymap.labels(action))]


def _offered(session: Session) -> list[tuple[str, str]]:
    review, row, landed = session.review, session.viewer.row, session.proposal.landed
    dropping = "keep" if row.hunk in review.pages[row.page].dropped else "revert" if landed else "drop"
    choices = [
        ("review_approve", _approving(session), True),
        ("review_reject", "close" if landed else "reject", True),
        ("review_help", "more", True),
        ("review_next_match", "next match", session.viewer.query),
        ("review_previous_match", "previous", session.viewer.query),
        ("review_drop_hunk", f"{dropping} hunk", review.files),
        ("review_always", "always", session.rules and not review.files),
        ("review_edit", "edit", review.can_edit(row.page)),
        ("review_comment", "comment", review.files or review.pages[0].new),
        ("review_reject_with_reason", "reject with reason", not landed),
        ("review_always", "always", session.rules and review.files),
    ]
    return [(action, words) for action, words, applies in choices if applies]


def _approving(session: Session) -> str:
    if session.proposal.landed:
        return "finish"
    match session.proposal.subject:
        case ChangeSet():
            return "apply nothing" if all(page.all_dropped for page in session.review.pages) else "apply"
        case Command():
            return "run"
    return "allow"
