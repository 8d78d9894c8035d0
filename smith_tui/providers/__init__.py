"""The wire formats, retries and the model catalogue."""
