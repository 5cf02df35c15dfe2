"""What the readers of chat sessions share."""
