"""Leftover files and new releases."""
