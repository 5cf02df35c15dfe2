"""Pure functions from data to lines of styled text. No text is ever parsed as markup."""
