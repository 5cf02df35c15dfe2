"""The systemd client: finding a manager, asking it and changing a unit."""
