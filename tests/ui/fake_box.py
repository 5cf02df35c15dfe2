"""A box whose report a test sets, and which records what it is asked to do."""

import asyncio
import time
from contextlib import asynccontextmanager
from datetime import timedelta

from textual.events import Key

from notgreen.config.loading import parse_config
from notgreen.model.agents import AGENT_STATES, Agent, Channel
from notgreen.model.answers import Answer, WhyReply
from notgreen.model.events import Event, Events
from notgreen.model.findings import Report, Source, instant, overall, urgency
from notgreen.model.fixes import Attempt, Backup, Preview, Result
from notgreen.readings.base import Reading
from notgreen.ui.console import ConsoleApp
from notgreen.ui.feed import Feed
from tests.ui.colours import in_words

NOW = instant(1_798_167_279)


def row(subject, state="running", pane="units", **fields):
    finding = Reading(pane=pane, system="toy", owner="", subject=subject).finding(
        state, says="active", really=f"{subject} is {state}"
    )
    for name, value in fields.items():
        setattr(finding, name, value)
    return finding


def agent(name, state="answering", **fields):
    known = AGENT_STATES[state]
    fields = {"model": "lan/small-9b", "channels": [Channel("irc", "listening", "ok")], **fields}
    said = {"state": state, "verdict": known.verdict, "really": known.meaning}
    return Agent(id=f"agents/toy/{name}", name=name, system="toy", runs_on="Toy", **said, **fields)


def event(name, minutes, pane="units", kind="began", state="down", **fields):
    fields = {"text": "It does not answer.", "finding": f"{pane}/toy/{name}", **fields}
    at = NOW - timedelta(minutes=minutes)
    return Event(at=at, kind=kind, pane=pane, name=name, verdict="fail", state=state, **fields)


class FakeBox:
    def __init__(self, rows, read_only=False, agents=()):
        self.agents = list(agents)
        self.read_only = read_only
        self.alive_at = time.time()
        self.asked = []
        self.pages = {}
        self.happened = Events()
        self.previewed = Preview(target="the target", steps=["Stop it", "Start it"], lock="")
        self.may_finish = asyncio.Event()
        self.may_finish.set()
        self.on_report = lambda report: None
        self.set(rows)

    def set(self, rows):
        self.report = Report(
            host="lanbox",
            at=NOW,
            verdict=overall(rows),
            sources=[Source(name="openclaw", state="absent", detail="no ~/.openclaw")],
            agents=self.agents,
            findings=sorted(rows, key=urgency),
        )
        self.on_report(self.report)

    async def run(self, on_report):
        self.on_report = on_report
        on_report(self.report)
        await asyncio.Event().wait()

    def refresh(self, deep=False):
        self.asked.append(("refresh", deep))

    async def logs(self, finding):
        return [f"line {number} of [bold]{finding.subject}" for number in range(100)]

    async def page(self, holder, kind, question=""):
        self.asked.append(("page", holder.id, kind, question))
        return self.pages[kind]

    async def preview(self, finding, fix, options):
        previewed = self.previewed(options) if callable(self.previewed) else self.previewed
        if isinstance(previewed, Exception):
            raise previewed
        return previewed

    async def fix(self, finding, fix, options, previewed):
        self.asked.append((fix, finding.subject, options))
        said = {"id": finding.id, "at": NOW, "user": "me", "finding": finding.id, "fix": fix}
        yield Attempt(**said, steps=["Stop it"], progress="waiting for the queue")
        await self.may_finish.wait()
        backups = [Backup("/backups/old", "cp /backups/old there")]
        result = Result(
            effect="fixed", summary="it stays up", before="9", after="0", backups=backups
        )
        yield Attempt(**said, result=result)

    async def audit(self):
        result = Result(effect="no effect", summary="still crash-loop")
        return [Attempt(id="1", at=NOW, user="me", finding="old-one", fix="restart", result=result)]

    async def events(self, since):
        return self.happened

    async def acknowledge(self, finding, reason, seconds):
        self.asked.append(("acknowledge", finding.subject, reason, seconds))

    async def ignore(self, finding, reason):
        self.asked.append(("ignore", finding.subject, reason))

    async def why(self, text):
        answer = Answer(
            owner="main", diagnosis="cut", path="MEMORY.md", line=7, advice="Move it up."
        )
        yield WhyReply(text=text, answers=[answer], done=True)


class Driven:
    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot

    @property
    def strips(self):
        return self.app.screen._compositor.render_strips()

    @property
    def text(self):
        return "\n".join(strip.text.rstrip() for strip in self.strips)

    @property
    def colours(self):
        return in_words(self.strips, self.app.current_theme)

    @property
    def selected(self):
        return self.app.main.finding.subject

    def line_of(self, text):
        return next(at for at, line in enumerate(self.text.splitlines()) if text in line)

    async def press(self, *keys):
        for key in keys:
            await self.pilot.press(key)
        while isinstance(self.app, ConsoleApp) and self.app.type_ahead.busy and self.app.is_running:
            await asyncio.sleep(0.002)
        await self.pilot.pause()

    def type_ahead(self, *keys):
        """All at once, as a slow link delivers them."""
        for key in keys:
            self.app.post_message(
                Key(key, "/" if key == "slash" else key if len(key) == 1 else None)
            )

    async def sees(self, text):
        assert text, "every screen holds the empty text"
        for _ in range(500):
            if text in self.text:
                return
            await self.pilot.pause(0.02)
        raise AssertionError(f"no {text!r} on:\n{self.text}")


@asynccontextmanager
async def shown(box, size=(80, 24), config="", kind=ConsoleApp, mode="live"):
    settings = parse_config(config)
    feed = Feed(box, settings)
    app = kind(feed, settings, mode)
    try:
        async with app.run_test(size=size, notifications=True) as pilot:
            await pilot.pause()
            yield Driven(app, pilot)
    finally:
        await feed.stop()
