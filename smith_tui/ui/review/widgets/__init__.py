"""The review's Textual widgets."""
