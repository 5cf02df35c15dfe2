"""How readers and fixes touch the world. Only for worker processes: any of it may block."""
