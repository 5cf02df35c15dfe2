"""How to recognise Hermes in a container, a unit or a process."""

from notgreen.toolkit.homes.layouts import Layout

LAYOUT = Layout(
    system="hermes",
    title="Hermes",
    folder=".hermes",
    folder_variable="HERMES_HOME",
    profiles="{folder}/profiles/*",
    files=("config.yaml", ".env", "state.db"),
    in_images=("/opt/data",),
)
