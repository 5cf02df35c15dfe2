"""The Write view: each prompt and tool call beside what claude-mem made of it."""
