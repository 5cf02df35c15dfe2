"""Wording, counting and redaction. Nothing here touches a file."""
