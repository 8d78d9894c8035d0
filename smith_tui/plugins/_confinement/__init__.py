"""Confining commands, for the sandbox and for drafts."""
