"""Turning a review into rows of styled text."""
