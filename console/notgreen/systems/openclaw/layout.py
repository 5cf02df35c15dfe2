"""How to recognise OpenClaw in a container, a unit or a process."""

from notgreen.toolkit.homes.layouts import Layout

LAYOUT = Layout(
    system="openclaw",
    title="OpenClaw",
    folder=".openclaw",
    folder_variable="OPENCLAW_STATE_DIR",
    home_variable="OPENCLAW_HOME",
    path_variables=("OPENCLAW_CONFIG_PATH", "OPENCLAW_WORKSPACE_DIR"),
    port_variable="OPENCLAW_GATEWAY_PORT",
    profiles=".openclaw-*",
    files=("openclaw.json", "state", "agents"),
    process_name="openclaw-gateway",
    in_images=("/home/node/.openclaw",),
)
