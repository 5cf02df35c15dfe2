"""Reads run in other processes, so that none can freeze the screen or block exit."""
