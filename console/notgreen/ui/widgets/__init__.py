"""Widgets that draw line by line, and repaint only the cells that changed."""
