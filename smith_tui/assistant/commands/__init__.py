"""What slash commands do. Each gets the assistant's parts, a `View` and the rest of its line."""
