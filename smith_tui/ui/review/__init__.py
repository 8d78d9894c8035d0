"""The review: a diff viewer, and the screen of the approval gate."""
