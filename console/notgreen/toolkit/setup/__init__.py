"""Config files and extensions: what every runtime's Setup readers and fixes share."""
