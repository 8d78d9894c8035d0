"""Planning changes to a file's text."""
