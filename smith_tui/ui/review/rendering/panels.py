"""What a review shows on request: its keys, and the rules that "always" would add."""

from rich.segment import Segment

from smith_tui.ui.review.rendering import labels
from smith_tui.ui.review.state.session import Session
from smith_tui.ui.review.state.shortcuts import ALWAYS_KEYS, REVIEW_KEYS, Keymap

_KEY_COLUMN = 7
_HELP_COLUMN = 29
_LANDED_WORDS = {
    "review_approve": "Revert what is marked",
    "review_reject": "Close, revert nothing",
    "review_reject_with_reason": "Close with a note",
    "review_drop_hunk": "Mark a hunk to revert",
    "review_drop_file": "Mark a file to revert",
}
_DRAFT_WORDS = {
    "review_approve": "Land what is kept",
    "review_reject": "Discard the draft",
    "review_reject_with_reason": "Send it back",
}


def help_panel(session: Session, keymap: Keymap, width: int) -> list[list[Segment]]:
    style, proposal = session.viewer.theme.style, session.proposal
    words = _LANDED_WORDS if proposal.landed else _DRAFT_WORDS if proposal.draft else {}
    entries = [
        [
            Segment(f"{' '.join(names)} ".ljust(_KEY_COLUMN), style("key")),
            Segment(words.get(key.action, key.description).ljust(_HELP_COLUMN - _KEY_COLUMN), style("text")),
        ]
        for key in REVIEW_KEYS
        if session.offers(key) and (names := keymap.labels(key.action))
    ]
    if width < 2 * _HELP_COLUMN - 5:
        return entries
    half = (len(entries) + 1) // 2
    return [left + right for left, right in zip(entries[:half], [*entries[half:], []], strict=False)]


def always_panel(session: Session, width: int) -> list[list[Segment]]:
    theme = session.viewer.theme
    rows = labels.paragraph("Approve this, and from now on allow without asking:", "text", width, theme)
    for rule in session.rules:
        rows += labels.paragraph(rule, "code strong", width, theme, "  ")
    choices = [
        segment
        for name, key in ALWAYS_KEYS.items()
        for segment in (Segment(name, theme.style("key")), Segment(f" {key.description}   ", theme.style("muted")))
    ]
    return [*rows, choices]
