"""A conversation as a document to keep or share."""
