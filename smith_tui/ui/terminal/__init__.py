"""The terminal itself: keys, modes, title, clipboard and the external editor."""
