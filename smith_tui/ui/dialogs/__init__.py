"""Boxes that open over the app: a list to pick from, and a question."""
