"""What the keys of a review do, one kind of action a file."""
