"""The `Smith` object, and loading plugins."""
