"""Files that are loaded into a prompt, and editing them."""
