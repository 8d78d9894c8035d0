"""The kinds of entry in a transcript, one file each."""
