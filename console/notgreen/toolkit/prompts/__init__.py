"""The Read view of an agent: its last prompt, as parts."""
