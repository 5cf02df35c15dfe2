"""How to recognise Claude Code in another account's home."""

from notgreen.toolkit.homes.layouts import Layout

LAYOUT = Layout(
    system="claude-code",
    title="Claude Code",
    folder=".claude",
    folder_variable="CLAUDE_CONFIG_DIR",
    has_gateway=False,
    # A development container shares the folder with the box, and its projects lie elsewhere.
    in_containers=False,
)
