"""The folders that runtimes keep in a home, by which a stored path shows where its home was."""

import re

AGENT_FOLDER = re.compile(r"\.(openclaw(-.+)?|clawdbot|hermes|claude|claude-mem)")
