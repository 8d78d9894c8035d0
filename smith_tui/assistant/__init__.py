"""One assistant, behind any front end."""
