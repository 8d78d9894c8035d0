"""The slash commands that are about the screen itself."""
