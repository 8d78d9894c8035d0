"""The chat pane: the conversation, drawn line by line."""
