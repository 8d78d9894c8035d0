"""Markdown that streams at a flat cost."""
