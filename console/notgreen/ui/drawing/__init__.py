"""Pure functions from data to lines of inked text. No text is ever parsed as markup."""
