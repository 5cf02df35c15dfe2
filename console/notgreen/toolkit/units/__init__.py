"""Measuring what runs, restarting a gateway, and judging a restart."""
