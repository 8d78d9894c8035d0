"""Flags, then settings, then a one-shot run or the app."""
