"""The slash commands. `table` lists them; each is imported when it is first used."""
