"""Looks while nobody does: alerts, a heartbeat and metrics."""
