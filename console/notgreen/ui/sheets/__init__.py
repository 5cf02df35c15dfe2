"""What each view lists, as entries that are drawn only once they are in sight."""
