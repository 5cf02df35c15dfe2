"""One process per read, so that nothing a read does can freeze the screen or block exit."""
