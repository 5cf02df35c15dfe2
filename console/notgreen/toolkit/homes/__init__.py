"""Finding agents outside the user's own home, and reading them as they see themselves."""
