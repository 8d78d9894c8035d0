"""What every line-drawn widget shares: safe text, wrapping, highlighting and painting."""
