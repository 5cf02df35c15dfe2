"""What readers saw, before any judgement: one module per pane."""
