import os
import socket
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import suppress

import httpx
import pytest

from notgreen.access import commands, files, http, processes
from notgreen.access.sqlite import Changed, database
from notgreen.model.errors import Unreadable
from tests.support.stand_ins import http_server


def make_database(path, journal="WAL"):
    writer = sqlite3.connect(path, isolation_level=None)
    writer.executescript(f"PRAGMA journal_mode = {journal}; CREATE TABLE t AS SELECT 1 AS x")
    return writer


def count(path):
    with database(path) as rows:
        return rows.value("SELECT count(*) FROM t")


def test_reading_a_stopped_database_leaves_no_side_files(tmp_path):
    make_database(tmp_path / "a ?#% b.db").close()
    assert count(tmp_path / "a ?#% b.db") == 1
    assert os.listdir(tmp_path) == ["a ?#% b.db"]


def test_rows_that_are_only_in_the_wal_are_seen(tmp_path):
    writer = make_database(tmp_path / "db")
    writer.execute("INSERT INTO t VALUES (2)")
    assert count(tmp_path / "db") == 2
    writer.close()


def test_a_writer_that_comes_and_goes_during_a_read_is_noticed(tmp_path):
    make_database(tmp_path / "db").close()
    with pytest.raises(Changed), database(tmp_path / "db"):
        writer = sqlite3.connect(tmp_path / "db", isolation_level=None)
        writer.execute("INSERT INTO t VALUES (zeroblob(10000))").connection.close()


def test_a_locked_database_names_the_lock(tmp_path):
    writer = make_database(tmp_path / "db", "DELETE")
    writer.execute("BEGIN EXCLUSIVE")
    with pytest.raises(Unreadable, match="locked"):
        count(tmp_path / "db")
    writer.close()


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda path: None, "no such database"),
        (lambda path: path.write_bytes(b"junk" * 500), "corrupt"),
        (lambda path: path.touch(), "unknown format"),
        (os.mkfifo, "not a regular file"),
        (os.mkdir, "not a regular file"),
        (lambda path: path.symlink_to(path), "too many levels"),
        (lambda path: path.symlink_to("elsewhere"), "broken symbolic link"),
    ],
)
def test_a_bad_database_names_its_cause_and_nothing_is_created(tmp_path, damage, cause):
    damage(tmp_path / "db")
    before = os.listdir(tmp_path)
    with pytest.raises(Unreadable, match=cause):
        count(tmp_path / "db")
    assert os.listdir(tmp_path) == before


def test_a_file_over_the_limit_is_refused_unread(tmp_path):
    (tmp_path / "big").touch()
    os.truncate(tmp_path / "big", files.MAX_BYTES + 1)
    with pytest.raises(Unreadable, match="over the limit"):
        files.read_text(tmp_path / "big")


def test_json_nested_without_end_is_refused():
    with pytest.raises(Unreadable, match="nested too deeply"):
        files.parse_json("[" * 1_000_000, "file")


def test_a_reply_over_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(http, "MAX_REPLY_BYTES", 1000)
    with http_server({"/": "x" * 2000}) as server, pytest.raises(Unreadable, match="limit"):
        http.request(server.url)


def test_a_proxy_in_the_environment_is_not_used(monkeypatch):
    with http_server({"/": "direct"}) as server, http_server({}) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        assert (http.request(server.url).text, proxy.requests) == ("direct", [])


def test_a_command_that_overruns_is_named():
    with pytest.raises(Unreadable, match=r"sleep did not finish in 0\.2s"):
        commands.run(["sleep", "30"], timeout=0.2)


def test_arguments_reach_a_command_as_they_are():
    hostile = "$(false); 'a' \"b\" *"
    echo = [sys.executable, "-c", "import sys; print(sys.argv[1])", hostile]
    assert commands.run(echo, timeout=30).stdout == hostile + "\n"


def test_our_own_slow_start_is_not_held_against_a_server(monkeypatch):
    transport = httpx.HTTPTransport

    def starved(**options):
        time.sleep(1.2)
        return transport(**options)

    monkeypatch.setattr(httpx, "HTTPTransport", starved)
    with http_server({"/": "here"}) as server:
        assert http.request(server.url, timeout=1).text == "here"


def test_a_reply_that_trickles_for_ever_is_no_answer():
    def trickle(listener):
        with listener.accept()[0] as client, suppress(OSError):
            client.sendall(b"HTTP/1.1 200 OK\r\ncontent-length: 1000000\r\n\r\n")
            while client.send(b"x"):
                time.sleep(0.02)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=trickle, args=[listener], daemon=True).start()
        with pytest.raises(http.NoAnswer, match="no answer in"):
            http.request(f"http://127.0.0.1:{listener.getsockname()[1]}", timeout=0.3)


def test_a_process_is_found_by_a_word_as_soon_as_it_has_started():
    word = f"heron-{os.getpid()}"
    assert not list(processes.mentioning([word]))
    sleeper = [sys.executable, "-c", "print(flush=True); input()", word.upper()]
    with subprocess.Popen(sleeper, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as started:
        started.stdout.readline()
        assert [each.pid for each in processes.mentioning(["n.thing|.", word])] == [started.pid]
        assert not list(processes.mentioning([]))
        started.communicate(b"\n")
