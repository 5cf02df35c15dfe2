"""Runs reads in workers, keeps them fresh and turns them into reports."""
