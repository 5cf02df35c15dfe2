"""What the readers of model calls share."""
