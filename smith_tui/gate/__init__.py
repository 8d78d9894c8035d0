"""Deciding, landing, running and undoing."""
