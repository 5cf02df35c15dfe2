"""Every use of what Textual keeps private. Each has a test that fails when Textual changes."""
