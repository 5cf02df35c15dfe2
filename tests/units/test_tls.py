"""A gateway behind TLS is held to the certificate that its config names."""

import ssl
import subprocess

import pytest

from tests.support.needs import need_programs
from tests.support.stand_ins import http_server
from tests.units.test_gateways import LIVE, openclaw_row

USUAL = ".openclaw/gateway/tls/gateway-cert.pem"


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    """Two that are self-signed, and two that the first of those has issued."""
    need_programs("openssl")
    folder = tmp_path_factory.mktemp("certificates")
    issued = "-CA own.pem -CAkey own.key"
    for name, issuer in {"own": "", "other": "", "issued": issued, "sibling": issued}.items():
        command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
        command += f" -subj /CN={name} -keyout {name}.key -out {name}.pem {issuer}"
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return folder


@pytest.mark.parametrize(
    ("path", "on_disk", "presented", "health", "state"),
    [
        ("", ["own"], "own", LIVE, "running"),
        ("", ["own"], "own", (502, "Bad Gateway"), "down"),
        ("", ["own"], "other", LIVE, "unknown"),
        ("", [], "own", LIVE, "unknown"),
        ("~/chain.pem", ["issued", "own"], "issued", LIVE, "running"),
        ("~/chain.pem", ["issued", "own"], "sibling", LIVE, "unknown"),
    ],
)
def test_only_its_own_certificate_counts(
    home, certificates, path, on_disk, presented, health, state
):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificates / f"{presented}.pem", certificates / f"{presented}.key")
    if on_disk:
        chain = "".join((certificates / f"{name}.pem").read_text() for name in on_disk)
        home.write(path.removeprefix("~/") or USUAL, chain)
    with http_server({"/healthz": health}, tls) as server:
        gateway = {"port": server.port, "tls": {"enabled": True, "certPath": path}}
        home.write(".openclaw/openclaw.json", {"gateway": gateway, "channels": {"telegram": {}}})
        row = openclaw_row(home, foreign=True, gateway_url=server.url)
        assert row.state == state
        assert bool(server.requests) == (state != "unknown") == (".pem" not in row.really)
