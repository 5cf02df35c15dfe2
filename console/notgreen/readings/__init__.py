"""How a system is read (`probes`, `scope`, `calls`), and what was seen: one module per pane."""
