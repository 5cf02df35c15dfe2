"""Works out how this box reaches what a container knows by a name and port of its own."""

import sys
from collections.abc import Iterator
from functools import cache
from typing import Any

import psutil

from notgreen.access.shapes import dig
from notgreen.readings.enclosure import ANY_PORT, LOOPBACK
from notgreen.systems.containers.formats import Inspected

Address = tuple[str, int]

_THIS_BOX = ("host.docker.internal", "host.containers.internal")


def addresses_of(container: Inspected, others: dict[str, Inspected]) -> dict[Address, Address]:
    kind, _, lender = str(dig(container.host_config, "NetworkMode")).partition(":")
    if kind == "container":
        lenders = (each for name, each in others.items() if lender in (name, each.id))
        container = next(lenders, container)
    networks = _networks(container)
    # Not loopback: a server that listens only there does not answer the container either.
    bridge = next((str(net["Gateway"]) for net in networks.values() if _is_ours(net)), LOOPBACK)
    found = dict(_ways_to(container, LOOPBACK))
    extra = dict(
        str(each).partition(":")[::2] for each in dig(container.host_config, "ExtraHosts") or ()
    )
    # Docker on Linux gives a container no name for this box unless it is asked to.
    given = _THIS_BOX if sys.platform == "darwin" or bridge == LOOPBACK else ()
    for name, address in (dict.fromkeys(given, "host-gateway") | extra).items():
        found[name, ANY_PORT] = bridge if address == "host-gateway" else address, ANY_PORT
    for name, other in others.items():
        for network in networks.keys() & _networks(other).keys() if other is not container else ():
            for alias in (name, *(_networks(other)[network].get("Aliases") or ())):
                found.update(_ways_to(other, str(alias).lower()))
    return found


def _ways_to(container: Inspected, name: str) -> Iterator[tuple[Address, Address]]:
    if dig(container.host_config, "NetworkMode") == "host":
        yield (name, ANY_PORT), (LOOPBACK, ANY_PORT)
        return
    for network in _networks(container).values():
        if _is_ours(network) and network.get("IPAddress"):
            yield (name, ANY_PORT), (str(network["IPAddress"]), ANY_PORT)
    # What was asked for is known while it is stopped too, but not a port that the engine chose.
    for ports in (
        dig(container.network_settings, "Ports"),
        dig(container.host_config, "PortBindings"),
    ):
        for inner, bindings in (ports or {}).items():
            number, _, protocol = str(inner).partition("/")
            for binding in reversed(bindings or ()) if protocol != "udp" else ():
                host, port = binding.get("HostIp") or "0.0.0.0", str(binding.get("HostPort"))
                if number.isdecimal() and port.isdecimal() and int(port):
                    everywhere = host in ("0.0.0.0", "::")
                    yield (name, int(number)), (LOOPBACK if everywhere else host, int(port))


def _networks(container: Inspected) -> dict[str, dict[str, Any]]:
    listed = dig(container.network_settings, "Networks") or {}
    return {name: network for name, network in listed.items() if isinstance(network, dict)}


def _is_ours(network: dict[str, Any]) -> bool:
    """A rootless engine's addresses, or a virtual machine's, would lead to strangers from here."""
    return network.get("Gateway") in _own_addresses()


@cache
def _own_addresses() -> set[str]:
    return {each.address for addresses in psutil.net_if_addrs().values() for each in addresses}
