"""Judging commands, reads, edits and external calls by permission rules, whose grammar is in `model.rules`."""
