"""OpenClaw's channels, its conversations with people, and the queues between them."""

from notgreen.access.shapes import dig
from notgreen.readings.calls import call
from notgreen.readings.probes import Probe
from notgreen.readings.scope import Scope
from notgreen.systems.openclaw.chats.channels import read_channels
from notgreen.systems.openclaw.chats.conversations import read_conversations
from notgreen.systems.openclaw.chats.queues import read_queues
from notgreen.systems.openclaw.install import Install
from notgreen.systems.openclaw.sessions.store import index_path


def probes(scope: Scope, install: Install) -> list[Probe]:
    channels = Probe(
        name="channels",
        panes=("chats",),
        read=call(read_channels, install),
        path=install.state_dir,
        every=scope.config.chats.every,
        deadline=3 * scope.config.units.gateway_timeout + scope.config.refresh.deadline,
    )
    return [
        *([] if dig(install.settings, "gateway", "mode") == "remote" else [channels]),
        Probe(
            name="queues", panes=("chats",), read=call(read_queues, install), path=install.state_dir
        ),
        *(
            Probe(
                name=f"chats-{agent.id}",
                panes=("chats",),
                read=call(read_conversations, install, agent),
                path=index_path(scope, install, agent).parent.parent,
            )
            for agent in install.agents
        ),
    ]
