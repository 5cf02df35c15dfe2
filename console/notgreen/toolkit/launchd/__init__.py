"""launchd's jobs: their plists, and the changes that fixes make to them."""
