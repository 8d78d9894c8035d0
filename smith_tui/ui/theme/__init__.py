"""Themes, and the choice of one."""
