"""The seven core tools."""
