"""The fixtures of the history's tests."""

from rig.turns import open_turns  # noqa: F401
