"""Schedules, and how the `run` fix is judged."""
