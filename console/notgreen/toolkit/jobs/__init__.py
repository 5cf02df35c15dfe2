"""Schedules, missed runs, a run's model calls, and how the `run` fix is judged."""
