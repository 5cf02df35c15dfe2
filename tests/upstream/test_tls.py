"""A real gateway that speaks TLS, with the certificate that it makes for itself."""

import json

from tests.upstream import telegram
from tests.upstream.openclaw import OpenClaw
from tests.upstream.program import wait_for


def test_its_health_and_its_channels_are_read(tmp_path, model_server):
    with telegram.Telegram() as mock, OpenClaw(tmp_path, model_server) as rig:

        def states():
            done = rig.run("notgreen", "check", "--json", "--only", "units,chats", check=False)
            return {row["id"]: row["state"] for row in json.loads(done.stdout)["findings"]}

        rig.use_telegram(mock).configure(
            lambda config: config["gateway"].update(tls={"enabled": True})
        )
        certificate = rig.state_dir / "gateway/tls/gateway-cert.pem"
        rig.serve("gateway", "run", ready=certificate.exists)
        well = {"units/openclaw/gateway": "running", "chats/openclaw/telegram": "listening"}
        wait_for(lambda: states() == well, "a gateway that answers", 300)

        certificate.rename(certificate.with_suffix(".old"))
        assert states() == dict(zip(well, ["unknown", "unproven"], strict=True))
