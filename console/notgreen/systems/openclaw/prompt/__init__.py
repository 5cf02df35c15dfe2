"""The Read view of OpenClaw."""
