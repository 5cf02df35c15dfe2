"""Finds what is silently dead on the box that runs your AI agents."""

__version__ = "0.1.0"
