"""What notgreen remembers: states, samples, acknowledgements and the audit log."""

from notgreen.engine.history.history import History

__all__ = ["History"]
