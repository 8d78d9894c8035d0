"""The conversation's log, and its events as JSON."""
