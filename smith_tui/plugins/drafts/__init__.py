"""Private views of the project, in which an agent works unasked."""
