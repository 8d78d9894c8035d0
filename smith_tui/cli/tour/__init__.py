"""`smith --demo`: a scripted model at work in a temporary project."""
