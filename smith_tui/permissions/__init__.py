"""Modes and rules: whether something runs, asks or is refused."""
