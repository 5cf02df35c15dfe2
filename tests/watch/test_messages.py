"""What an alert says, and what a real receiver makes of it."""

import time
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler

import msgspec
import pytest

from notgreen.config.watch import Alert
from notgreen.model.evidence import Evidence
from notgreen.model.findings import Report
from notgreen.watch import channels
from notgreen.watch.items import Alarm, alarm_item
from notgreen.watch.messages import compose
from tests.support.in_process import scope_of
from tests.support.stand_ins import http_server
from tests.ui.fake_box import NOW, row


def alert_about(finding):
    report = Report(host="box", at=NOW, verdict="fail", findings=[finding])
    return compose("alert", [alarm_item(Alarm(finding, []), report)], "box", 0)


def test_an_alert_has_the_error_and_what_to_do():
    evidence = Evidence(remedy="Start the server:", snippet="systemctl start llama")
    fields = {"really": "the last run failed", "quote": "HTTP 500", "evidence": evidence}
    assert alert_about(row("sync", "failing", "jobs", **fields)).text == (
        "box: FAIL sync is failing\n\n"
        "FAIL sync is failing. The last run failed.\n"
        "The error: HTTP 500\n"
        "What to do: Start the server:\n"
        "systemctl start llama"
    )


@pytest.mark.parametrize(
    ("state", "title"), [("crash-loop", "a keeps crashing"), ("failed", "a has failed")]
)
def test_a_title_is_a_sentence(state, title):
    assert alert_about(row("a", state)).title == f"box: FAIL {title}"


@pytest.mark.parametrize(
    "finding",
    [
        row("MEMORY.md", "full", "budgets", quote="The garage code changes."),
        row("sync", "hollow", "jobs", quote="I opened the garage. (placeholder)"),
        row("seat", "wrong-project", "recall", quote="garage"),
        row("bot", "failed", quote="INFO inbound message: user=sam chat=1 msg='open the garage'"),
        row("sync", "failing", "jobs", quote='400 {"error": "bad", "input": "open the garage"}'),
        row("sync", "broken", "jobs", evidence=Evidence(snippet="edit 1 --message 'the garage'")),
    ],
)
def test_what_people_wrote_stays_out(finding):
    assert b"garage" not in msgspec.json.encode(alert_about(finding))


@pytest.mark.parametrize(
    "error",
    ['level=ERROR msg="no such model"', '{"message": "Invalid key"}', "Invalid input: too long"],
)
def test_an_error_that_only_looks_like_that_stays_whole(error):
    assert alert_about(row("a", "failed", quote=error)).findings[0].error == error


def test_a_plain_webhook_suits_slack_and_discord(home):
    message = alert_about(row("<!channel> @everyone", "failed"))
    with http_server({"/hook": "ok"}) as server:
        assert not channels.deliver(scope_of(home), Alert(webhook=f"{server.url}/hook"), message)
    sent = server.requests[0].json()
    assert sent["content"] == message.text and sent["allowed_mentions"] == {"parse": []}
    assert "&lt;!channel&gt; @everyone has failed" in sent["text"]
    assert {"schema", "id", "kind", "host", "at", "title", "body", "findings"} < sent.keys()


@pytest.mark.parametrize(
    ("status", "header", "refused", "wait"),
    [
        (413, lambda: "soon", True, 0),
        (404, lambda: "", False, 0),
        (429, lambda: "7", False, 7),
        (429, lambda: "99999999", False, 3600),
        (503, lambda: formatdate(time.time() + 1000, usegmt=True), False, 1000),
    ],
)
def test_a_refusal_is_told_from_an_outage(home, monkeypatch, status, header, refused, wait):
    end_headers = BaseHTTPRequestHandler.end_headers

    def with_retry_after(handler):
        handler.send_header("Retry-After", header())
        end_headers(handler)

    monkeypatch.setattr(BaseHTTPRequestHandler, "end_headers", with_retry_after)
    with http_server({"/hook": (status, "no")}) as server:
        channel = Alert(webhook=f"{server.url}/hook")
        failure = channels.deliver(scope_of(home), channel, alert_about(row("a", "failed")))
    assert (failure.refused, failure.wait) == (refused, pytest.approx(wait, rel=0.1))


@pytest.mark.parametrize(
    ("reply", "accepted"),
    [
        ("OK", True),
        ({"ok": True}, True),
        ("OK (not found)", False),
        ("OK (rate limited)", False),
        ({"ok": False, "msg": "Monitor not found"}, False),
    ],
)
def test_a_heartbeat_that_is_answered_politely_and_not_counted_fails(home, reply, accepted):
    with http_server({"/ping": reply}) as server:
        assert (channels.beat(scope_of(home), f"{server.url}/ping", 20) is None) == accepted


def test_apprise_splits_what_its_service_would_refuse(home, monkeypatch):
    plugin = pytest.importorskip("apprise.plugins.custom_json")
    monkeypatch.setattr(plugin.NotifyJSON, "body_maxlen", 160)
    message = alert_about(row("a", "failed", quote="word " * 50))
    with http_server({"/hook": "ok"}) as server:
        channel = Alert(apprise=f"json://127.0.0.1:{server.port}/hook")
        channels.deliver(scope_of(home), channel, message)
    parts = [request.json()["message"] for request in server.requests]
    assert max(map(len, parts)) <= 160 and " ".join(parts).count("word") == 50
