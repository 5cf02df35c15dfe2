"""The rule for one account on a chat service."""

from notgreen.model.evidence import Evidence, Lines
from notgreen.model.findings import Finding, instant
from notgreen.readings.chats import Channel, Fault
from notgreen.rules.base import Moment, Trouble
from notgreen.text.wording import clock_time, duration

_SPELLINGS = {"irc": "IRC", "sms": "SMS", "whatsapp": "WhatsApp", "imessage": "iMessage"}
_LINKED_TO_A_PHONE = ("whatsapp", "signal")
_RESTART = ("restart",)


def service_name(channel: str) -> str:
    return _SPELLINGS.get(channel) or channel.replace("_", " ").capitalize()


def judge_channel(channel: Channel, moment: Moment) -> Finding:
    shown = _trouble(channel, moment)
    fault = None if shown.state in ("listening", "off") else channel.fault
    # A refused token outlasts a restart, so it is a fault of its own beside a dead gateway.
    follows_gateway = shown.state not in ("logged-out", "listening", "off")
    return channel.finding(
        shown.state,
        says=channel.says,
        really=shown.really,
        quote=fault.error if fault else "",
        facts={
            "channel": channel.channel,
            "account": channel.account or None,
            "agents": channel.agents,
            "error": fault.error or None if fault else None,
            "failing_since": instant(fault.since) if fault else None,
        },
        fixes=shown.fixes,
        suspects=[channel.gateway_id] if follows_gateway else [],
        evidence=Evidence(
            says_from=channel.says_from,
            really_from=channel.really_from,
            blocks=[Lines("From the log", channel.log)] if fault and channel.log else [],
            remedy=shown.remedy,
            command=channel.command,
        ),
    )


def _trouble(channel: Channel, moment: Moment) -> Trouble:
    service, fault = service_name(channel.channel), channel.fault
    if channel.off:
        return Trouble("off", f"It does not listen, because {channel.off}.")
    if fault and fault.kind == "refused" and channel.channel in _LINKED_TO_A_PHONE:
        really = f"The bot is logged out of {service}, so no message reaches it."
        remedy = "Link it to the phone again, then restart the gateway."
        return Trouble("logged-out", really, remedy, fixes=_RESTART)
    if fault and fault.kind == "refused":
        really = f"{service} refused the bot's token at {clock_time(fault.since, moment.now)}."
        where = f" in {channel.token_at}" if channel.token_at else ""
        remedy = f"Put a valid token{where} or log in again, then restart the gateway."
        return Trouble("logged-out", really, remedy, fixes=_RESTART)
    if channel.gateway == "down":
        really = f"Nothing listens on {service}, because the gateway is not running."
        return Trouble("disconnected", really, "Start the gateway.", fixes=_RESTART)
    if channel.gateway == "starting":
        return Trouble("unproven", f"The gateway is starting, and is not on {service} yet.")
    # Two pollers take turns, so each is connected half of the time. One clash is only a restart.
    is_rare = fault and fault.kind == "conflict" and fault.times < moment.config.chats.conflicts
    if fault and not (channel.connected and is_rare):
        return _of_fault(service, fault, moment)
    if not channel.connected:
        return Trouble("unproven", f"Nothing shows whether it listens: {channel.doubt}.")
    if channel.heard_at is None:
        return Trouble("listening", f"It is connected to {service}, and has reported no trouble.")
    if _has_lasted(moment.config.chats.silent_for, channel.heard_at, channel.asked_at, moment):
        return _deaf(service, channel.heard_at, moment)
    return Trouble("listening", f"It is connected, and {service} answers it.")


def _has_lasted(seconds: float, since: float, seen_at: float | None, moment: Moment) -> bool:
    """By when it was last seen, or else by the clock."""
    return seen_at - since >= seconds if seen_at else not moment.is_before(since + seconds)


def _of_fault(service: str, fault: Fault, moment: Moment) -> Trouble:
    limits = moment.config.chats
    since = clock_time(fault.since, moment.now)
    if fault.kind == "stalled":
        if fault.gave_up or _has_lasted(limits.silent_for, fault.since, fault.seen_at, moment):
            return _deaf(service, fault.since, moment)
        return Trouble("unproven", f"It has been slow to fetch from {service} since {since}.")
    if fault.kind == "not-running":
        really = f"{service} is configured, and the gateway has no working connection to it."
        remedy = "The gateway's log says why. Fix that, then restart the gateway."
        return Trouble("disconnected", really, remedy, fixes=_RESTART)
    lasting = fault.gave_up or _has_lasted(limits.retrying_for, fault.since, fault.seen_at, moment)
    if fault.kind == "conflict" and (lasting or fault.times >= limits.conflicts):
        really = f"Another program has been taking this bot's {service} messages since {since}."
        remedy = "Stop the other program that uses this token, or give each a bot of its own."
        if fault.gave_up:
            remedy += " Then restart the gateway, which has given up."
        return Trouble("contested", really, remedy, fixes=_RESTART)
    if fault.gave_up:
        really = f"It lost {service} at {since}, and has stopped trying to reconnect."
        return Trouble("disconnected", really, "Restart the gateway.", fixes=_RESTART)
    if lasting:
        really = f"It has been unable to reach {service} since {since}, and keeps trying."
        remedy = f"Check the network, and whether {service} is up. A restart tries again at once."
        return Trouble("disconnected", really, remedy, fixes=_RESTART)
    remedy = f"It becomes an alarm if it lasts {duration(limits.retrying_for)}."
    return Trouble("unproven", f"It has been trying to reach {service} since {since}.", remedy)


def _deaf(service: str, since: float, moment: Moment) -> Trouble:
    when = clock_time(since, moment.now)
    really = f"It has fetched nothing from {service} since {when}, yet says connected."
    remedy = "Restart the gateway. If it happens again, check the network and any proxy."
    return Trouble("deaf", really, remedy, fixes=_RESTART)
