"""Widgets that draw line by line, and repaint only the lines that changed."""
