"""The rule for one conversation: what became of its last message?"""

import re

from notgreen.model.evidence import Evidence, Pairs
from notgreen.model.findings import Finding, instant
from notgreen.readings.base import Reading
from notgreen.readings.chats import Channel, Conversation, Turn
from notgreen.readings.models import model_suspects
from notgreen.rules.base import Moment, Trouble
from notgreen.text.wording import clock_time, local_time

_STATUS = re.compile(r"(?i)(?:^|\b(?:HTTP|code|status):? )([45]\d\d)\b")
_NOTICED_WITHIN = 45.0
"""A send can fail a little before the poller meets the same fault."""
_ASK_AGAIN = "The row clears when the next message in this chat is answered."
UNSENT_REMEDY = (
    "Check that the bot may still write there. The reply may have to be asked for again."
)


def judge_conversation(chat: Conversation, channels: list[Channel], moment: Moment) -> Finding:
    turn, shown = chat.turn, _trouble(chat, moment)
    failed = shown.state in ("unanswered", "undelivered")
    state = (
        faded(shown.state, max(turn.received, turn.last_sign), moment) if failed else shown.state
    )
    unsent = turn.written if turn.stage in ("sending", "unsent") else None
    last_out = max((at for at in chat.replies if at != unsent), default=None)
    return chat.finding(
        state,
        says=chat.says,
        really=shown.really,
        quote=turn.error,
        facts={
            "channel": chat.channel or None,
            "last_in": instant(turn.received),
            "last_out": instant(last_out) if last_out else None,
            "failed_turns": chat.failed_turns,
            "error": turn.error or None,
        },
        suspects=_suspects(chat, channels) if failed or state == "waiting" else [],
        evidence=Evidence(
            really_from=chat.store,
            blocks=[_way(turn, stopped=failed)],
            remedy=shown.remedy,
            command=chat.command,
        ),
    )


def faded(state: str, at: float, moment: Moment) -> str:
    return "missed" if moment.now - at >= moment.config.chats.missed_after else state


def channel_suspects(
    reading: Reading, name: str, account: str, failed_at: float, channels: list[Channel]
) -> list[str]:
    """The channel that would explain a failure: not one that broke only afterwards."""
    return [
        each.id
        for each in channels
        if (each.system, each.place) == (reading.system, reading.place)
        and each.owner in ("", reading.owner)
        and name in ("", each.channel)
        and account in ("", each.account)
        and (each.fault.since if each.fault else each.heard_at or float("inf"))
        <= failed_at + _NOTICED_WITHIN
        and not (each.fault and each.fault.kind == "conflict")  # which does not hinder sending
    ]


def _trouble(chat: Conversation, moment: Moment) -> Trouble:
    turn, limits = chat.turn, moment.config.chats
    message = f"message of {clock_time(turn.received, moment.now)}"
    last_sign = max(turn.received, turn.last_sign)
    if turn.stage == "answered":
        return Trouble("answered", f"The {message} was answered.")
    if turn.stage == "silent":
        return Trouble("silent", f"The agent chose not to reply to the {message}.")
    if turn.stage == "stopped":
        return Trouble("silent", f"The turn for the {message} was stopped on request.")
    if turn.stage == "unrecorded":
        return Trouble("unproven", f"No transcript shows what became of the {message}.")
    if turn.stage == "sending" and moment.is_before(last_sign + limits.send_within):
        return Trouble("waiting", f"The reply to the {message} is being sent.")
    if turn.stage in ("sending", "unsent"):
        really = f"The reply to the {message} was written, and could not be sent."
        return Trouble("undelivered", really, UNSENT_REMEDY)
    if turn.stage in ("failed", "empty"):
        why, remedy = _why(turn)
        what = f"last {chat.failed_turns} messages" if chat.failed_turns > 1 else message
        return Trouble("unanswered", f"The {what} got no answer: {why}.", f"{remedy} {_ASK_AGAIN}")
    if moment.is_before(last_sign + limits.answer_within):
        if turn.stage == "queued":
            return Trouble("waiting", f"The {message} was fetched, and waits for its turn.")
        return Trouble("waiting", f"The agent is working on the {message}.")
    if turn.stage == "queued":
        really = f"The {message} was fetched, and never handed to the agent."
        return Trouble("unanswered", really, f"Restart the gateway. {_ASK_AGAIN}")
    remedy = "The model or a tool may hang, or the gateway was stopped in the middle of the turn."
    really = f"The {message} got no answer: its turn never ended."
    return Trouble("unanswered", really, f"{remedy} {_ASK_AGAIN}")


def _why(turn: Turn) -> tuple[str, str]:
    """The reason as a clause, and what to do."""
    if turn.stage == "empty":
        return "the model's reply was empty", "Write again, or try another model."
    if turn.handed_over is None and turn.fetched:
        return "it was never handed to the agent", "The gateway's log says why."
    status = int(match[1]) if (match := _STATUS.search(turn.error)) else 0
    if status in (401, 403):
        return f"the provider refused the key ({status})", "Replace the key, or log in again."
    if status in (402, 429):
        return f"a limit was reached ({status})", "Check the provider's quota and credit."
    if status >= 500:
        return f"the model's server failed ({status})", "Check the model's server."
    if status:
        remedy = "If other chats work, this one's history is at fault: send /new in it."
        return f"the request was rejected ({status})", remedy
    return "the agent's turn failed", "The gateway's log says why."


def _suspects(chat: Conversation, channels: list[Channel]) -> list[str]:
    turn = chat.turn
    models = model_suspects(chat, *([turn.model] if turn.model else chat.models))
    channel = channel_suspects(chat, chat.channel, chat.account, turn.last_sign, channels)
    return {
        "failed": models,
        "empty": models,
        "working": [chat.gateway_id, *models],
        "queued": [chat.gateway_id, *channel],
        "sending": [*channel, chat.gateway_id],
        "unsent": channel,
    }[turn.stage]


def _way(turn: Turn, stopped: bool) -> Pairs:
    """A step that the runtime does not time is left out, unless the message stopped there."""
    steps = {
        "received": turn.received,
        "fetched": turn.fetched,
        "handed over": turn.handed_over,
        "model called": turn.model_called,
        "reply written": turn.written,
        "reply sent": turn.sent,
    }
    rows = [(name, f"{local_time(at)}:{int(at) % 60:02}") for name, at in steps.items() if at]
    if turn.stage not in ("answered", "silent", "stopped", "unrecorded"):
        missing = "reply sent" if turn.stage in ("sending", "unsent") else "reply written"
        if turn.fetched and not turn.handed_over:
            missing = "handed over"
        rows.append((missing, "no: it stopped here" if stopped else "not yet"))
    return Pairs("The way of the last message", rows)
