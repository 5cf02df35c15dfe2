"""The readers of OpenClaw's and Hermes's logs."""

import json
from datetime import UTC, datetime

from notgreen.systems.hermes import install as hermes_install
from notgreen.systems.hermes import log as hermes_log
from notgreen.systems.openclaw import log
from notgreen.systems.openclaw.install import load_install
from tests.support.in_process import scope_of


def line(message, day=20, **fields):
    name = '{"subsystem":"channels/irc"}'
    meta = {"name": name, "logLevelName": "ERROR"}
    record = {"0": name, "1": message, "_meta": meta, "time": f"2026-10-{day}T09:00:00Z"}
    return json.dumps(record | fields) + "\n"


def openclaw(home, profile="", foreign=False, **settings):
    home.write(".openclaw/openclaw.json", settings)
    return load_install(scope_of(home, foreign=foreign), home / ".openclaw", profile)


def messages(entries):
    return [entry.message for entry in entries]


def test_a_chosen_log_is_read_with_its_archives_and_past_broken_lines(home):
    home.write("claw.1.log", line("first", 19))
    home.write("claw.log", '[1]\n{"time": 3}\n' + line("second", **{"2": {"id": 7}}) + '{"half')
    found = openclaw(home, logging={"file": "~/claw.log"})
    first, second = log.read_log(*found)
    assert (first.message, first.subsystem, first.level) == ("first", "channels/irc", "ERROR")
    assert second.details == {"id": 7}
    assert messages(log.read_log(*found, since=first.at + 1)) == ["second"]
    assert messages(log.read_log(*found, containing=["first"])) == ["first"]
    size = (home / "claw.log").stat().st_size
    assert messages(log.read_log(*found, max_bytes=size)) == ["second"]


def test_dated_logs_belong_to_their_profile_and_never_to_a_copy(home, monkeypatch):
    monkeypatch.setattr(log, "SHARED_FOLDER", home / "openclaw")
    for name in ("2026-10-19", "2026-10-20.1", "2026-10-20", "work-2026-10-20"):
        home.write(f"openclaw/openclaw-{name}.log", line(name))
    assert messages(log.read_log(*openclaw(home))) == ["2026-10-19", "2026-10-20.1", "2026-10-20"]
    assert messages(log.read_log(*openclaw(home, "work"))) == ["work-2026-10-20"]
    assert log.read_log(*openclaw(home, foreign=True)) == []


def test_hermes_lines_keep_their_session_and_leave_out_tracebacks(home):
    home.write(".hermes/config.yaml", "{}")
    home.write(".hermes/logs/agent.log.1", "2026-10-19 09:00:00,500 INFO gateway.run: up\n")
    home.write(".hermes/logs/agent.log", "2026-10-20 09:00:00,000 WARNING [s1] a.b: c: d\n  File\n")
    scope = scope_of(home)
    install = hermes_install.load_install(scope, home / ".hermes", "default")
    up, warning = hermes_log.read_log(scope, install)
    assert up.at == datetime(2026, 10, 19, 9, 0, 0, 500_000).astimezone().timestamp()
    assert (warning.level, warning.session, warning.subsystem) == ("WARN", "s1", "a.b")
    assert warning.message == "c: d"
    then = scope_of(home, now=datetime(2026, 10, 19, 23, tzinfo=UTC).timestamp())
    assert messages(hermes_log.read_log(then, install)) == ["up"]
