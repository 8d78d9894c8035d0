"""A review without a screen: its files, drops, comments and cursor."""
