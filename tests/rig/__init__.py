"""What the tests drive Smith with: a scripted model, a pseudo-terminal and the installed command."""
