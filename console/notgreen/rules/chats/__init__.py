"""Judges whether each channel listens, and whether each person's last message was answered."""

from collections.abc import Iterator

from notgreen.model.evidence import Evidence
from notgreen.model.findings import Finding
from notgreen.readings.chats import Channel, Conversation, Queues, Stranger
from notgreen.rules.base import Moment, Readings
from notgreen.rules.chats.channels import judge_channel, service_name
from notgreen.rules.chats.conversations import judge_conversation
from notgreen.rules.chats.queues import judge_strays, with_queues
from notgreen.text.wording import clock_time


def judge(readings: Readings, moment: Moment) -> Iterator[Finding]:
    channels, conversations = readings.of(Channel), readings.of(Conversation)
    for channel in channels:
        yield judge_channel(channel, moment)
    for queues in readings.of(Queues):
        conversations, strays = with_queues(conversations, queues, channels)
        yield from judge_strays(queues, strays, channels, moment)
    for conversation in conversations:
        if moment.now - conversation.turn.received <= moment.config.chats.active_within:
            yield moment.judged(judge_conversation, conversation, channels)
    for stranger in readings.of(Stranger):
        yield _stranger(stranger, moment)


def _stranger(stranger: Stranger, moment: Moment) -> Finding:
    service, asked = service_name(stranger.channel), clock_time(stranger.asked_at, moment.now)
    return stranger.finding(
        "waiting",
        says="pairing",
        really=f"A stranger on {service} asked to be let in at {asked}.",
        facts={"channel": stranger.channel},
        evidence=Evidence(
            remedy="If you know them, approve the request. Otherwise it expires by itself.",
            snippet=stranger.command,
        ),
    )
