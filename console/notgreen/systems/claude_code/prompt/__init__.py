"""What Claude Code puts into the prompt when a session starts."""
