"""Faults between a person and a real agent, as a real `notgreen watch` reports them.

Both runtimes meet each fault at the same time, since most of a test is waiting. Each test repairs
what it broke.
"""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from tests.support import Checked
from tests.upstream import telegram
from tests.upstream.hermes import Hermes
from tests.upstream.model_server import ModelServer
from tests.upstream.openclaw import OpenClaw
from tests.upstream.program import wait_for
from tests.upstream.watching import watching

CONFIG = """
[chats]
every = "5s"
silent_for = "15s"
conflicts = 2
calm_for = "5s"
[units]
gateway_timeout = "20s"
"""
WORDS = "the spare key is under the flowerpot"


class Bot:
    def __init__(self, rig, chat_kind):
        self.rig, self.model, self.chat_kind = rig, rig.model_server, chat_kind
        self.telegram = telegram.Telegram()
        self.watch = self.checked = None

    def chat(self, person):
        return f"agent:main:telegram:{self.chat_kind}:{person}"

    def is_answered(self, person):
        """Writes once, and says whether the model's answer came back, and not a warning."""
        before = len(self.telegram.replies(person))
        self.telegram.say(person, WORDS)
        return "pong" in wait_for(lambda: self.telegram.replies(person)[before:], "a reply")

    def alert(self, within=75):
        """The first to reach the webhook."""
        row = self.watch.alerted("", within)
        assert WORDS not in json.dumps(row)
        self.checked = self.check()
        assert self.agent(self.checked) == ("not-answering", row["id"])
        return row

    def check(self):
        report = self.rig.run("notgreen", "check", "--json", check=False).stdout
        assert WORDS not in report
        return Checked(json.loads(report))

    def agent(self, checked):
        (agent,) = checked["agents"]
        return agent["state"], agent["cause"]

    def recovers(self, alert, within=75):
        row = self.watch.recovered(alert["id"], within)
        assert self.watch.sent() == [alert]
        assert self.agent(self.check()) == ("answering", None)
        return row

    def add_job(self, name):
        """Returns what runs it once."""
        if isinstance(self.rig, Hermes):
            self.rig.cli("cron", "create", "0 3 1 1 *", "count herons", "--name", name)
        else:
            how = ("--every", "1d", "--session", "isolated", "--no-deliver")
            self.rig.cli("cron", "add", "--name", name, *how, "--message", "count herons")
        job_id = self.watch.rows("jobs")[name]["facts"]["job_id"]
        return lambda: self.rig.cli("cron", "run", job_id, check=False)

    def restart(self):
        self.rig.stop()
        self.rig.start()


def on_both(bots, story):
    with ThreadPoolExecutor() as threads:
        for running in [threads.submit(story, bot) for bot in bots]:
            running.result()


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    with ExitStack() as stack:
        bots = []
        for runtime, chat_kind in ((OpenClaw, "direct"), (Hermes, "dm")):
            model = stack.enter_context(ModelServer())
            bot = Bot(runtime(tmp_path_factory.mktemp(runtime.__name__), model), chat_kind)
            stack.enter_context(bot.telegram)
            stack.enter_context(bot.rig).use_telegram(bot.telegram)
            bots.append(bot)
        _prepare_openclaw(bots[0].rig)
        discord = {"discord": {"enabled": False}}
        bots[1].rig.configure(lambda config: config["platforms"].update(discord))
        on_both(bots, lambda bot: bot.rig.start())
        for bot in bots:
            bot.watch = stack.enter_context(watching(bot.rig, CONFIG, verdicts=("fail", "unknown")))
        yield bots


def _prepare_openclaw(rig):
    def change(config):
        retired = {"botToken": "7002:retired-bot-token", "enabled": False}
        config["channels"]["telegram"]["accounts"] = {"retired": retired}
        config["agents"]["defaults"]["silentReply"] = {"group": "allow"}

    rig.configure(change)
    # It would retry a 429 for three minutes, and record the same failure after that.
    settings = rig.state_dir / "agents/main/agent/settings.json"
    settings.parent.mkdir(parents=True)
    settings.write_text(json.dumps({"retry": {"provider": {"maxRetries": 0}}}))


@pytest.fixture
def bots(started):
    for bot in started:
        bot.model.reset()
        bot.telegram.fault = ""
        bot.watch.forget()
    return started


def test_a_quiet_bot_a_disabled_account_and_a_silent_group_raise_nothing(bots):
    def story(bot):
        wait_for(lambda: bot.telegram.polls > 10, "a silence longer than the limit")
        assert bot.watch.rows("chats")["telegram"]["state"] == "listening"
        bot.model.reply = "NO_REPLY"
        bot.telegram.say(41, WORDS, telegram.GROUP)
        wait_for(lambda: bot.model.chats, "the group's turn")
        bot.model.reset()
        bot.telegram.say(77, WORDS)
        assert bot.is_answered(41)
        checked = bot.check()
        assert bot.agent(checked) == ("answering", None)
        states = {row["subject"]: row["state"] for row in checked.rows(pane="chats")}
        assert states.pop(bot.chat(41)) == "answered"
        assert states.pop("telegram:77", "waiting") == "waiting"
        assert sorted(states.values()) == ["listening", "off", "silent"]
        assert bot.watch.sent() == []

    on_both(bots, story)


@pytest.mark.parametrize("fault", [500, 429, "empty"])
def test_a_turn_that_fails(bots, fault):
    def story(bot):
        if fault == "empty":
            bot.model.reply = ""
        else:
            bot.model.chat_status = fault
        bot.telegram.say(42, WORDS)
        alert = bot.alert()
        assert str(fault) in alert["really"]
        assert (alert["subject"], alert["state"]) == (bot.chat(42), "unanswered")
        bot.model.reset()
        wait_for(lambda: bot.is_answered(42), "an answer")
        bot.recovers(alert)

    on_both(bots, story)


def test_a_dead_key_that_fails_three_chats_and_a_job_is_one_alert(bots):
    def story(bot):
        people, run_job = (45, 46, 47), bot.add_job("census")
        bot.model.chat_status = 401
        for person in people:
            bot.telegram.say(person, WORDS)
        run_job()
        wait_for(lambda: all(map(bot.telegram.replies, people)), "a warning for each person")
        alert = bot.alert()
        assert (alert["pane"], alert["state"]) == ("models", "refused")
        assert "401" in alert["really"]
        assert alert["causes"]
        taken_down = {row["subject"] for row in bot.checked.alarms(cause=alert["id"])}
        assert taken_down == {"census", *map(bot.chat, people)}
        bot.model.reset()
        for person in people:
            wait_for(lambda person=person: bot.is_answered(person), "an answer")
        run_job()
        bot.recovers(alert)

    on_both(bots, story)


def test_a_reply_that_cannot_be_sent(bots):
    def story(bot):
        bot.telegram.fault = "blocked"
        bot.telegram.say(43, WORDS)
        alert = bot.alert()
        assert (alert["subject"], alert["state"]) == (bot.chat(43), "undelivered")
        assert "blocked by the user" in bot.checked.row(id=alert["id"])["facts"]["error"]
        bot.telegram.fault = ""
        bot.telegram.say(43, WORDS)
        assert bot.recovers(alert)["state"] == "answered"
        assert {row["verdict"] for row in bot.watch.rows("chats").values()} <= {
            "ok",
            "idle",
            "note",
        }

    on_both(bots, story)


def test_polling_that_hangs(bots):
    def story(bot):
        bot.telegram.fault = "polling hangs"
        # Hermes leaves a trace only while a message waits, and looks for one every 90 s.
        bot.telegram.say(44, WORDS)
        alert = bot.alert(within=165 if isinstance(bot.rig, Hermes) else 75)
        assert (alert["subject"], alert["state"]) == ("telegram", "deaf")
        bot.telegram.fault = ""
        assert bot.recovers(alert)["state"] == "listening"

    on_both(bots, story)


def test_a_second_poller(bots):
    def story(bot):
        bot.telegram.fault = "second poller"
        alert = bot.alert(within=100)  # the second clash comes after 20 to 35 s
        assert (alert["subject"], alert["state"]) == ("telegram", "contested")
        bot.telegram.fault = ""
        assert bot.recovers(alert, within=150)["state"] == "listening"

    on_both(bots, story)


def test_a_revoked_token(bots):
    def story(bot):
        bot.telegram.fault = "revoked"
        alert = bot.alert()
        assert (alert["subject"], alert["state"]) == ("telegram", "logged-out")
        assert "restart" in bot.checked.row(id=alert["id"])["fixes"]
        bot.telegram.fault = ""
        bot.restart()
        assert bot.watch.recovered(alert["id"], 75)["state"] == "listening"
        assert bot.agent(bot.check()) == ("answering", None)

    on_both(bots, story)
