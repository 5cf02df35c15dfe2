import json
import shlex
import signal
import sqlite3
from contextlib import asynccontextmanager, closing

import pytest

from notgreen.cli.boxes import hosts_of, open_box
from notgreen.cli.parser import build_parser
from notgreen.cli.planning import make_plan
from notgreen.fleet.once import settled
from notgreen.model.fixes import Options, Preview, Refused
from tests.support import NOTGREEN, eventually
from tests.support.budget import ID, LONG, SHORT, plant_budget
from tests.support.live import row, until
from tests.support.openclaw_home import OpenClawHome, said
from tests.support.sshd import write_script
from tests.support.terminal import are_gone, terminal

pytestmark = pytest.mark.slow


@asynccontextmanager
async def fleet(*flags):
    arguments = build_parser().parse_args(flags)
    plan = make_plan(arguments)
    with open_box(plan, hosts_of(arguments, plan)) as box:
        async with settled(box):
            yield box


def visited(home):
    path = home / ".local/state/notgreen/history.sqlite"
    if not path.exists():  # a short visit may be over before it has been made
        return 0
    with closing(sqlite3.connect(path)) as history:
        made = history.execute("PRAGMA user_version").fetchone()[0]
        query = "SELECT count(*) FROM notes WHERE key = 'visit'"
        return made and history.execute(query).fetchone()[0]


async def test_two_hosts_are_live_one_is_cut_and_recovers_and_one_is_fixed(ssh_host):
    lanbox, nas = ssh_host("lanbox"), ssh_host("nas")
    broken, fine = plant_budget(lanbox.home), plant_budget(nas.home, SHORT)
    async with fleet("--host", "lanbox", "--host", "nas") as box:
        assert row(box, id=f"lanbox:{ID}").state == "truncated"
        assert row(box, id=f"nas:{ID}").state == "ok"

        remote = nas.sessions
        nas.cut()
        lost = await until(lambda: row(box, host="nas", subject="connection"))
        old = row(box, id=f"nas:{ID}")
        assert (old.verdict, old.cause, bool(old.as_of)) == ("unknown", lost.id, True)
        await until(lambda: are_gone(remote))

        finding, options = row(box, id=f"lanbox:{ID}"), Options(content=SHORT)
        preview = await box.preview(finding, "compact", options)
        attempts = [attempt async for attempt in box.fix(finding, "compact", options, preview)]
        assert (attempts[-1].result.effect, broken.read_text()) == ("fixed", SHORT)
        assert [attempt.finding for attempt in await box.audit()] == [finding.id]
        await until(lambda: row(box, id=f"lanbox:{ID}", state="ok"))

        fine.write_text(LONG)
        nas.start()
        await until(lambda: row(box, id=f"nas:{ID}", state="truncated", as_of=None))
        assert not row(box, subject="connection")


async def test_a_host_that_falls_silent_reads_unknown(home, ssh_host):
    nas = ssh_host("nas")
    plant_budget(nas.home, SHORT)
    home.configure('[[host]]\nname = "nas"\ntimeout = "2s"')
    async with fleet("--host", "nas") as box:
        frozen = [process for process in nas.sessions if process.name().startswith("sshd")]
        for process in frozen:
            process.send_signal(signal.SIGSTOP)
        lost = await until(lambda: row(box, subject="connection"))
        assert (lost.really, box.report.verdict) == ("no answer for 2s", "unknown")
        await until(lambda: box.report.verdict == "ok")


async def test_a_stall_reads_unknown_while_a_control_master_holds_the_pipes(
    home, ssh_host, tmp_path_factory
):
    nas = ssh_host("nas")
    plant_budget(nas.home, SHORT)
    path = tmp_path_factory.mktemp("ssh") / "m"
    options = ["-oControlMaster=auto", f"-oControlPath={path}", "-oControlPersist=60"]
    home.configure(f'[[host]]\nname = "nas"\ntimeout = "2s"\nssh_options = {json.dumps(options)}')
    async with fleet("--host", "nas") as box:
        assert box.report.verdict == "ok" and path.exists()
        frozen = [process for process in nas.sessions if process.name().startswith("sshd")]
        for process in frozen:
            process.send_signal(signal.SIGSTOP)
        lost = await until(lambda: row(box, subject="connection"))
        assert (lost.really, box.report.verdict) == ("no answer for 2s", "unknown")
        for process in frozen:
            process.send_signal(signal.SIGCONT)
        await until(lambda: box.report.verdict == "ok")


def test_a_remote_command_in_the_ssh_config_is_set_aside(home, ssh_host, tmp_path):
    plant_budget(ssh_host("nas").home)
    with (tmp_path / "ssh_config").open("a") as config:
        config.write(" RemoteCommand tmux attach\n RequestTTY force\n")
    assert home.check("--host", "nas").row(id=f"nas:{ID}")["state"] == "truncated"


async def test_a_read_only_host_refuses_even_a_console_that_ignores_its_word(ssh_host):
    nas = ssh_host("nas")
    notes = plant_budget(nas.home, before="read_only = true")
    async with fleet("--host", "nas") as box:
        finding, options = row(box, id=f"nas:{ID}"), Options(content=SHORT)
        assert box.read_only and finding.fixes == []
        box._boxes["nas"].read_only = False
        with pytest.raises(Refused, match="read-only"):
            await box.preview(finding, "compact", options)
        forged = Preview(target="", steps=[], lock="")
        attempts = [attempt async for attempt in box.fix(finding, "compact", options, forged)]
        assert attempts[-1].result.effect == "refused"
    assert notes.read_text() == LONG


async def test_a_row_is_ignored_in_the_config_of_its_own_host(home, ssh_host):
    nas = ssh_host("nas").home
    plant_budget(nas)
    async with fleet("--host", "nas") as box:
        await box.ignore(row(box, id=f"nas:{ID}"), "known")
        await until(lambda: row(box, id=f"nas:{ID}", ignored="known"))
    assert "[[ignore]]" in (nas / ".config/notgreen/config.toml").read_text()
    assert not (home / ".config/notgreen").exists()


async def test_hosts_in_the_config_are_shown_beside_this_box(home, ssh_host):
    plant_budget(ssh_host("nas").home)
    plant_budget(home, SHORT, after='[[host]]\nname = "attic"\ndestination = "nas"')
    async with fleet() as box:
        assert {r.host: r.state for r in box.report.findings if r.pane == "budgets"} == {
            "local": "ok",
            "attic": "truncated",
        }
        await box.acknowledge(row(box, id=f"attic:{ID}"), "known", 60)
        await until(lambda: box.report.verdict == "ok")
        inquiries = [reply async for reply in box.why("garage code")]
        assert [reply.done for reply in inquiries].index(True) == len(inquiries) - 1


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (None, "not installed"),
        ("echo \"notgreen: argument COMMAND: invalid choice: 'serve'\" >&2; exit 3", "too old"),
        ("""echo '{"type":"hello","protocol":0,"version":"0.0.1"}'; cat""", "0.0.1 is too old"),
        ("""echo '{"type":"hello","protocol":9,"version":"9.0"}'; cat""", "9.0 is too new"),
        ("echo 'notgreen: config.toml: not valid TOML' >&2; exit 3", "not valid TOML"),
    ],
)
def test_a_missing_or_unfit_remote_install_is_named(home, ssh_host, script, message):
    nas = ssh_host("nas")
    nas.program.unlink()
    if script:
        write_script(nas.program, script)
    checked = home.check("--host", "nas")
    assert checked.status == 3 and message in checked.row(host="nas")["really"]


def test_check_why_and_fix_reach_a_host_whose_login_prints_a_greeting(home, ssh_host):
    nas = ssh_host("nas")
    notes = plant_budget(nas.home)
    nas.program.write_text(nas.program.read_text().replace("exec", "printf 'Hi\\nthere'; exec"))
    checked = home.check("--host", "nas", "--only", "budgets")
    assert (checked.status, checked.row()["id"]) == (2, f"nas:{ID}")
    assert not visited(nas.home)
    nas.home.write(".hermes/memories/MEMORY.md", "The heron is purple.")
    (answer,) = json.loads(home.run("why", "heron", "--host", "nas", "--json").stdout)["answers"]
    assert (answer["place"], answer["diagnosis"]) == ("nas", "in-prompt")
    flags = ["--host", "nas", "--content", "-", "--yes", "--json"]
    done = home.run("fix", ID, "compact", *flags, input=SHORT)
    assert json.loads(done.stdout)["result"]["effect"] == "fixed" and notes.read_text() == SHORT


def test_a_fact_is_saved_on_the_host_that_has_it(home, ssh_host):
    claw = OpenClawHome(ssh_host("nas").home, "2026.9.6")
    claw.chat("main", said("The heron is purple."))
    notes = claw.note("MEMORY.md", "")
    shown = home.run("why", "heron", "--host", "nas", "--read-only").stdout
    assert "only-in-chat" in shown and "to save" not in shown
    shown = home.run("why", "heron", "--host", "nas").stdout
    done = home.run(*shlex.split(shown.partition("to save")[2])[1:], "--yes")
    assert "FIXED" in done.stdout and notes.read_text() == "- The heron is purple.\n"


def test_a_prompt_is_read_on_the_host_that_has_it(home, ssh_host):
    reply = said("pong", "assistant", provider="lan", model="m1")
    OpenClawHome(ssh_host("nas").home).chat("main", said("The heron is purple."), reply)
    assert "The heron is purple." in home.run("inside", "main", "--text", "--host", "nas").stdout


def test_a_host_name_cannot_be_an_option_of_ssh(home):
    done = home.run("check", "--host=-oProxyCommand=true")
    assert done.returncode == 3 and "not the name of a host" in done.stderr


def test_the_console_shows_both_hosts_and_quitting_ends_both_sessions(ssh_host):
    hosts = ssh_host("lanbox"), ssh_host("nas")
    for host in hosts:
        plant_budget(host.home)
    with terminal([*NOTGREEN, "--host", "lanbox", "--host", "nas"]) as window:
        window.wait_for("lanbox: notes.md", "nas: notes.md")
        remote = [process for host in hosts for process in host.sessions]
        window.press("q")
        window.wait_for("EXIT 0")
    eventually(lambda: are_gone(remote))
    assert all(visited(host.home) for host in hosts)
