"""Restarting a gateway, and judging a restart."""
