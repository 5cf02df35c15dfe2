"""Listing the models that a runtime names, and asking their servers."""
