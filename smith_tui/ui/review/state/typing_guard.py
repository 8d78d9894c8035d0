"""Typing never answers a review: tell keys that are meant for it from words meant for the composer."""

import math
from collections.abc import Callable

from smith_tui.model.frozen import frozen
from smith_tui.ui.review.state.shortcuts import Key

QUIET = 0.5
"""Seconds without a key before a review takes the focus."""
WORD_GAP = 0.2
"""Keys that are closer than this may be one word."""
BURST_GAP = 0.015
"""Keys that are closer than this were not pressed by hand."""
_REPEATS = 3


@frozen
class Stroke:
    at: float
    """When it arrived, which can be long before it is handled."""
    text: str
    """What it types, if anything. Enter types a line feed."""
    key: Key | None
    """What it means in the review, if anything."""


@frozen
class Act:
    key: Key
    starts_run: bool = False
    """If a word follows, the review goes back to how it was before this."""


@frozen
class Typed:
    """Text for the composer."""

    text: str
    undo_run: bool = False
    """Its first letters were taken for keys, whose effects are to be undone."""


class Guard:
    """Keys that move act at once, and are undone if they turn out to begin a word.

    Keys that decide or open a box are held until `deadline`, when `settle` releases them.
    """

    def __init__(self, clock: Callable[[], float]) -> None:
        self.deadline: float | None = None
        self._clock = clock
        self._shown_at = self._armed_at = math.inf
        self._last_at = -math.inf
        self._run = ""
        self._acted = False
        self._held: Key | None = None

    @property
    def has_shown(self) -> bool:
        return self._shown_at < math.inf

    def shown(self, revised: bool = False, awaited: bool = False) -> None:
        """The review is on screen. A key may still be on its way to the one that it revises.

        One that the user asked for, and is waiting for, need not wait for the focus.
        """
        self._shown_at = self._clock() - (QUIET if awaited else 0)
        self._armed_at = self._clock() + (QUIET if revised else 0)

    def until_quiet(self, typed_at: float) -> float:
        """Seconds until the review may take the focus, given when the composer last got a key."""
        return max(self._shown_at, self._last_at, typed_at) + QUIET - self._clock()

    def disturb(self) -> None:
        """Keys may be going elsewhere, unseen."""
        self._last_at = self._clock()

    def press(self, stroke: Stroke, typed_at: float = -math.inf) -> Act | None:
        """Call `settle(stroke.at)` first, because what it releases may change what the stroke means."""
        gap = stroke.at - max(self._last_at, typed_at)
        self._last_at = stroke.at
        is_burst = gap < BURST_GAP
        types = bool(stroke.text) and (stroke.text.isprintable() or is_burst)
        if self.deadline is not None:
            if types:
                self._continue_word(stroke)
            return None
        after_letter = gap <= WORD_GAP and self._run[-1:].isalpha()
        if gap > WORD_GAP or not types or (not is_burst and self._is_repeating()):
            self._run, self._acted = "", False
        key = stroke.key
        if key is None or (key.effect == "decides" and (is_burst or after_letter or stroke.at < self._armed_at)):
            if types:
                self._continue_word(stroke)
            return None
        self._run += stroke.text if types else ""
        if key.effect != "moves":
            self._held, self.deadline = key, stroke.at + WORD_GAP
            return None
        starts_run, self._acted = not self._acted, types
        return Act(key, starts_run)

    def settle(self, now: float) -> Act | Typed | None:
        """What was held back, if its time has come."""
        if self.deadline is None or now <= self.deadline:
            return None
        held, typed = self._held, self.give_up()
        return Act(held) if held else typed

    def give_up(self) -> Typed | None:
        """What was held back, as text."""
        typed = Typed(self._run, self._acted) if self.deadline is not None else None
        self._run, self._acted, self._held, self.deadline = "", False, None, None
        return typed

    def take_back(self) -> bool:
        """Forget a held key, as for Backspace. False if there is none."""
        return self._held is not None and self.give_up() is not None

    def paste(self, text: str, hurry: bool = True) -> Act | Typed:
        """A paste never decides. It does hurry a box that is about to open, and is then for that box."""
        held, typed = self._held, self.give_up() or Typed("")
        self._last_at = self._clock()
        return Act(held) if hurry and held and held.effect == "opens" else Typed(typed.text + text, typed.undo_run)

    def _continue_word(self, stroke: Stroke) -> None:
        # The rest of a burst is already queued for the review. Moving the focus now would shuffle it.
        self._run += stroke.text
        self._held, self.deadline = None, stroke.at + 2 * BURST_GAP

    def _is_repeating(self) -> bool:
        return len(self._run) >= _REPEATS and len(set(self._run[-_REPEATS:])) == 1
