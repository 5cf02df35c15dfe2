"""A real `notgreen watch` in a rig's home, with a webhook on loopback."""

import json
import subprocess
import time
from contextlib import contextmanager

import psutil

from tests.support.stand_ins import http_server
from tests.upstream.program import end, wait_for

_CONFIG = """
[refresh]
poll = "5s"
deadline = "30s"
[watch]
debounce = "{debounce}s"
recover_after = "2s"
[[alert]]
webhook = "{url}/hook"
verdicts = {verdicts}
"""


class Watching:
    """`ending` is the end of a finding's id, such as "/telegram"."""

    def __init__(self, rig, webhook):
        self.rig, self.webhook = rig, webhook

    def sent(self, kind="alert", ending=""):
        """The findings that have reached the webhook, oldest first."""
        messages = [request.json() for request in list(self.webhook.requests)]
        found = [row for each in messages if each["kind"] == kind for row in each["findings"]]
        return [row for row in found if row["id"].endswith(ending)]

    def alerted(self, ending, within=60):
        """Waits for the alert about one row, and returns its finding."""
        return self._first("alert", ending, within)

    def recovered(self, ending, within=60):
        """Waits for the recovery, and holds that the alert before it came once."""
        row = self._first("recovery", ending, within)
        assert len(self.sent("alert", ending)) == 1, self.sent("alert", ending)
        return row

    def forget(self):
        """Starts the next case with nothing sent."""
        self.webhook.requests.clear()

    def rows(self, *panes):
        """What `notgreen check` says now, by subject."""
        only = ["--only", ",".join(panes)] if panes else []
        report = self.rig.run("notgreen", "check", "--json", *only, check=False).stdout
        return {row["subject"]: row for row in json.loads(report)["findings"]}

    def _first(self, kind, ending, within):
        began = time.monotonic()
        try:
            row = wait_for(lambda: self.sent(kind, ending), f"the {kind} of {ending}", within)[0]
        except TimeoutError as error:
            rows = [(row["id"], row["state"], row["really"]) for row in self.rows().values()]
            error.add_note(f"sent: {self.sent()}\n" + "\n".join(map(str, rows)))
            raise
        print(f"{kind} of {ending} ({row['state']}) after {time.monotonic() - began:.0f} s")
        return row


@contextmanager
def watching(rig, config="", debounce=8, verdicts=("fail", "unknown", "warn")):
    """`config` adds sections to notgreen's config. The debounce lets a cause be read before its
    consequences are sent."""
    with http_server({"/hook": "ok"}) as webhook:
        path = rig.home / ".config/notgreen/config.toml"
        path.parent.mkdir(parents=True, exist_ok=True)
        own = _CONFIG.format(url=webhook.url, debounce=debounce, verdicts=json.dumps(verdicts))
        path.write_text(own + config)
        log = rig.home / "watch.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                ["notgreen", "watch"], env=rig.env, cwd=rig.home, stdout=output, stderr=output
            )
        try:
            wait_for(log.read_text, "watch to start")
            assert log.read_text().startswith("Watching"), log.read_text()
            yield Watching(rig, webhook)
        finally:
            end([psutil.Process(process.pid)])
            process.wait()
