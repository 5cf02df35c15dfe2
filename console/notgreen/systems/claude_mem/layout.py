"""How to recognise claude-mem in a container, a unit or a process."""

from notgreen.toolkit.homes.layouts import Layout

LAYOUT = Layout(
    system="claude-mem",
    title="claude-mem",
    folder=".claude-mem",
    folder_variable="CLAUDE_MEM_DATA_DIR",
    path_variables=("CLAUDE_CONFIG_DIR",),
    port_variable="CLAUDE_MEM_WORKER_PORT",
    files=("settings.json", "claude-mem.db"),
    process_name="worker-service.cjs",
    has_gateway=False,
)
