"""Several boxes in one console, over the user's own OpenSSH."""
