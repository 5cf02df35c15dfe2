"""The platforms of one Hermes profile's gateway, and its conversations with people."""

from notgreen.readings.calls import call
from notgreen.readings.probes import Probe
from notgreen.readings.scope import Scope
from notgreen.systems.hermes.chats.channels import read_channels
from notgreen.systems.hermes.chats.conversations import read_conversations
from notgreen.systems.hermes.install import Install


def probes(scope: Scope, install: Install) -> list[Probe]:
    channels, chats = call(read_channels, install), call(read_conversations, install)
    every = scope.config.chats.every
    return [
        Probe(name="channels", panes=("chats",), read=channels, path=install.home, every=every),
        Probe(name="chats", panes=("chats",), read=chats, path=install.home),
    ]
