"""Many boxes as one."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import suppress
from typing import TypeVar

from msgspec.structs import replace

from notgreen.model.agents import Agent
from notgreen.model.answers import Answer, WhyReply
from notgreen.model.box import Box
from notgreen.model.events import Events
from notgreen.model.findings import Finding, Report, instant, overall, urgency
from notgreen.model.fixes import Attempt, Options, Preview, Refused
from notgreen.model.pages import Holder, Page
from notgreen.model.panes import in_order

Row = TypeVar("Row", Finding, Agent)
Own = TypeVar("Own", bound=Holder)


class Fleet:
    """Implements `Box`. Each row's id is its host's name, a colon, and its id on that host.
    The rows of a box with no name stay as they are."""

    def __init__(self, boxes: Mapping[str, Box]) -> None:
        self._boxes = boxes
        self._merged: tuple[list[Report], Report] | None = None

    @property
    def report(self) -> Report:
        reports = [box.report for box in self._boxes.values()]
        if not self._merged or any(
            a is not b for a, b in zip(reports, self._merged[0], strict=True)
        ):
            self._merged = reports, _merge(dict(zip(self._boxes, reports, strict=True)))
        merged = self._merged[1]
        merged.at = instant(time.time())
        return merged

    @property
    def read_only(self) -> bool:
        return all(box.read_only for box in self._boxes.values())

    @property
    def alive_at(self) -> float:
        return max(box.alive_at for box in self._boxes.values())

    async def run(self, on_report: Callable[[Report], None]) -> None:
        async with asyncio.TaskGroup() as group:
            for box in self._boxes.values():
                group.create_task(box.run(lambda _: on_report(self.report)))

    def refresh(self, deep: bool = False) -> None:
        if deep and self.read_only:
            raise Refused("notgreen is read-only here, so it runs no deep checks.")
        for box in self._boxes.values():
            with suppress(Refused):
                box.refresh(deep)

    async def logs(self, finding: Finding) -> list[str]:
        return await self._boxes[finding.host].logs(_at_home(finding))

    async def page(self, holder: Holder, kind: str, question: str = "") -> Page:
        return await self._boxes[holder.host].page(_at_home(holder), kind, question)

    async def preview(self, finding: Finding, fix: str, options: Options) -> Preview:
        preview = await self._boxes[finding.host].preview(_at_home(finding), fix, options)
        return replace(preview, target=f"{finding.host}: {preview.target}")

    async def fix(
        self, finding: Finding, fix: str, options: Options, previewed: Preview
    ) -> AsyncIterator[Attempt]:
        host = finding.host
        previewed = replace(previewed, target=previewed.target.removeprefix(f"{host}: "))
        async for attempt in self._boxes[host].fix(_at_home(finding), fix, options, previewed):
            yield _attempt_on(host, attempt)

    async def audit(self) -> list[Attempt]:
        logs = await asyncio.gather(*(box.audit() for box in self._boxes.values()))
        attempts = [
            _attempt_on(host, attempt)
            for host, log in zip(self._boxes, logs, strict=True)
            for attempt in log
        ]
        return sorted(attempts, key=lambda attempt: attempt.at, reverse=True)

    async def events(self, since: float) -> Events:
        answers = await asyncio.gather(*(box.events(since) for box in self._boxes.values()))
        each = list(zip(self._boxes, answers, strict=True))
        events = [
            replace(event, host=host, finding=f"{host}:{event.finding}")
            for host, found in each
            for event in found.events
        ]
        return Events(
            events=sorted(events, key=lambda event: event.at, reverse=True),
            last_visit=min(
                (found.last_visit for _, found in each if found.last_visit), default=None
            ),
            missing=[f"{host}: {reason}" for host, found in each for reason in found.missing],
        )

    async def acknowledge(self, finding: Finding, reason: str, seconds: float) -> None:
        await self._boxes[finding.host].acknowledge(_at_home(finding), reason, seconds)

    async def ignore(self, finding: Finding, reason: str) -> None:
        await self._boxes[finding.host].ignore(_at_home(finding), reason)

    async def why(self, text: str) -> AsyncIterator[WhyReply]:
        answers: list[Answer] = []
        for host, box in self._boxes.items():
            found: list[Answer] = []
            async for reply in box.why(text):
                found = [_answer_on(host, one) for one in reply.answers]
                progress = f"{host}: {reply.progress}"
                yield WhyReply(text=text, answers=answers + found, progress=progress)
            answers += found
        yield WhyReply(text=text, answers=answers, done=True)


def _merge(reports: Mapping[str, Report]) -> Report:
    each = reports.items()
    findings = [_on(host, row) for host, report in each for row in report.findings]
    reading = in_order(pane for _, report in each for pane in report.reading)
    verdict = overall(findings)
    return Report(
        host=reports[""].host if "" in reports else ", ".join(reports),
        at=instant(0),
        verdict="unknown" if reading and verdict == "ok" else verdict,
        user=", ".join(dict.fromkeys(report.user for _, report in each if report.user)),
        homes=[f"{host}:{home}" for host, report in each for home in report.homes],
        not_watched=[f"{host}: {gap}" for host, report in each for gap in report.not_watched],
        reading=reading,
        sources=[
            replace(source, name=f"{host}:{source.name}") if host else source
            for host, report in each
            for source in report.sources
        ],
        agents=[_on(host, agent) for host, report in each for agent in report.agents],
        findings=sorted(findings, key=urgency),
    )


def _on(host: str, row: Row) -> Row:
    if not host:
        return row
    return replace(row, host=host, id=f"{host}:{row.id}", cause=row.cause and f"{host}:{row.cause}")


def _at_home(row: Own) -> Own:
    return replace(row, host="", id=row.id.removeprefix(f"{row.host}:"))


def _answer_on(host: str, answer: Answer) -> Answer:
    place = f"{host} {answer.place}".strip()
    return replace(answer, place=place, save_to=answer.save_to and f"{host}:{answer.save_to}")


def _attempt_on(host: str, attempt: Attempt) -> Attempt:
    return replace(
        attempt,
        id=f"{host}:{attempt.id}",
        finding=f"{host}:{attempt.finding}",
        target=attempt.target and f"{host}: {attempt.target}",
    )
