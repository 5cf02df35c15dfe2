"""What the systems share, grouped by pane. Nothing here imports a system."""
