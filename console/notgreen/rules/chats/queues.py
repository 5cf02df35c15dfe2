"""Lays an install's queues over its conversations, and judges the entries that fit none."""

from collections.abc import Iterator

from msgspec.structs import replace

from notgreen.model.evidence import Evidence, Table
from notgreen.model.findings import Finding, instant
from notgreen.readings.chats import Channel, Conversation, Incoming, Outgoing, Queues, Turn
from notgreen.rules.base import Moment
from notgreen.rules.chats.channels import service_name
from notgreen.rules.chats.conversations import UNSENT_REMEDY, channel_suspects, faded
from notgreen.text.wording import clock_time, count, local_time

_FAILS_WITHIN = 120.0
"""How soon after a reply is written the queue gives up on it."""
_LISTED = 10


def with_queues(
    conversations: list[Conversation], queues: Queues, channels: list[Channel]
) -> tuple[list[Conversation], list[Outgoing]]:
    """The conversations, and the unsent replies that belong to none."""
    incoming = {(each.account, each.address): each for each in queues.incoming}
    strays, joined, matched = list(queues.outgoing), [], set()
    wrote = {e.address: e.fetched for e in sorted(queues.incoming, key=lambda e: e.fetched)}
    # Several sessions can share a chat, as after a fork. Its messages go to the latest.
    for chat in sorted(conversations, key=lambda each: -each.turn.received):
        if (chat.system, chat.place) == (queues.system, queues.place):
            unsent = [each for each in strays if _is_for(each, chat, wrote.get(each.address))]
            strays = [each for each in strays if each not in unsent]
            chat = _with_unsent(chat, unsent)
            if (key := (chat.account, chat.address)) in incoming and key not in matched:
                matched.add(key)
                chat = _with_incoming(chat, incoming[key])
        joined.append(chat)
    # A session that several people share has only the last one's address, and some services
    # name a chat otherwise in the queue. So a message may be waiting for any turn of its install.
    ours = [chat for chat in joined if (chat.system, chat.place) == (queues.system, queues.place)]
    busy_at = max((c.turn.last_sign for c in ours if c.turn.stage == "working"), default=0.0)
    for key, message in incoming.items():
        if key not in matched and not message.handed_over:
            first = _first_message(message, queues, channels)
            if not message.gave_up:
                first.turn.last_sign = max(first.turn.last_sign, busy_at)
            joined.append(first)
    # As on a chat's own row, a loss is over once the person has written again.
    return joined, [each for each in strays if wrote.get(each.address, 0) <= each.at]


def judge_strays(
    queues: Queues, strays: list[Outgoing], channels: list[Channel], moment: Moment
) -> Iterator[Finding]:
    """One row for each channel."""
    limits = moment.config.chats
    by_channel: dict[str, list[Outgoing]] = {}
    for each in sorted(strays, key=lambda each: each.at):
        is_late = each.gave_up or not moment.is_before(each.at + limits.send_within)
        if is_late and moment.now - each.at <= limits.active_within:
            by_channel.setdefault(each.channel, []).append(each)
    for name, lost in by_channel.items():
        last, state = lost[-1], faded("undelivered", lost[-1].at, moment)
        lost = [each for each in lost if faded("undelivered", each.at, moment) == state]
        where = f" on {service_name(name)}" if name else ""
        when = ("at " if len(lost) == 1 else "the last at ") + clock_time(last.at, moment.now)
        rows = [[local_time(each.at), each.address, each.error] for each in lost[-_LISTED:]]
        yield replace(queues, subject=f"{name} deliveries".strip()).finding(
            state,
            says="failed" if last.gave_up else "queued",
            really=f"{count(len(lost), 'reply', 'replies')} could not be sent{where}, {when}.",
            quote=last.error,
            facts={
                "channel": name or None,
                "failed": len(lost),
                "last_failed": instant(last.at),
                "error": last.error or None,
            },
            suspects=channel_suspects(queues, name, last.account, last.at, channels)
            + ([] if last.gave_up else [queues.gateway_id]),
            evidence=Evidence(
                really_from=queues.store,
                blocks=[Table("Replies that were not sent", ["when", "to", "error"], rows)],
                remedy=UNSENT_REMEDY,
            ),
        )


def _is_for(unsent: Outgoing, chat: Conversation, wrote: float | None) -> bool:
    """`wrote` is when its addressee last did."""
    if unsent.id in chat.lost_ids:
        return True
    if wrote and wrote < unsent.at < chat.turn.received and unsent.address != chat.address:
        return False  # the session has gone on with someone else
    if unsent.at > (chat.turn.written or chat.turn.last_sign) + _FAILS_WITHIN:
        return False  # it answers no message: the agent wrote of its own accord
    if unsent.session:
        return unsent.session == chat.subject
    if unsent.address:
        return unsent.address == chat.address and unsent.account in ("", chat.account)
    # Once the person writes again, nothing names the entry. Its time still gives it away.
    return not unsent.channel and any(
        0 <= unsent.at - written <= _FAILS_WITHIN
        for written in chat.replies
        if written <= (chat.lost_at or 0)
    )


def _with_unsent(chat: Conversation, unsent: list[Outgoing]) -> Conversation:
    turn = chat.turn
    # An entry that names nobody may be for an earlier turn, unless the chat claims it.
    own = [each for each in unsent if each.id in chat.lost_ids or each.session or each.address]
    last = max(own, key=lambda each: each.at, default=None)
    if not last or not turn.written or last.at < turn.written - 1 or turn.sent:
        return chat
    stage = "unsent" if last.gave_up or turn.stage == "unsent" else "sending"
    error = last.error or turn.error
    return replace(chat, turn=replace(turn, stage=stage, sent=None, last_sign=last.at, error=error))


def _with_incoming(chat: Conversation, message: Incoming) -> Conversation:
    turn = chat.turn
    if message.fetched <= (turn.handed_over or turn.received):
        is_same = turn.received - 1 <= message.fetched
        return replace(chat, turn=replace(turn, fetched=message.fetched)) if is_same else chat
    if message.handed_over:  # a command, a reaction, or a message that did not mention the bot
        return chat
    if turn.stage == "working" and not message.gave_up:  # it waits for the turn before it
        return chat
    return replace(chat, turn=_never_handed_over(message))


def _never_handed_over(message: Incoming) -> Turn:
    return Turn(
        stage="failed" if message.gave_up else "queued",
        received=message.fetched,
        fetched=message.fetched,
        last_sign=message.fetched,
        error=message.error,
    )


def _first_message(message: Incoming, queues: Queues, channels: list[Channel]) -> Conversation:
    """A chat that has no session yet goes by its address."""
    account = queues.system, queues.place, message.channel, message.account
    agents = [c.agents for c in channels if (c.system, c.place, c.channel, c.account) == account]
    return Conversation(
        system=queues.system,
        place=queues.place,
        source=queues.source,
        owner=agents[0][0] if agents and len(agents[0]) == 1 else "",
        subject=message.address,
        key=f"{message.account}:{message.address}",
        channel=message.channel,
        account=message.account,
        address=message.address,
        gateway_id=queues.gateway_id,
        turn=_never_handed_over(message),
        store=queues.store,
    )
