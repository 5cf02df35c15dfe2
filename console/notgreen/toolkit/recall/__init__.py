"""Journals and searches."""
