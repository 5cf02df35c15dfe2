"""The keys of a valid config that the running gateway has not taken."""

from typing import Any

from msgspec import Struct

from notgreen.access.shapes import dig
from notgreen.systems.openclaw.reloads import Record
from notgreen.toolkit.setup.config_files import OnDisk

_RELOAD_KEY = "gateway.reload"
_RESTARTS_WITHIN = 600.0
"""The gateway restarts itself for some keys, after waiting five minutes at most for its turns."""
_RELOAD_IS_OFF = 'The gateway does not reload, because gateway.reload.mode is "off".'


class Waiting(Struct):
    keys: list[str]
    """Empty where it cannot be told whether any differs."""
    why: str
    ran: str = ""
    """The SHA-256 of the config that runs, if it is known."""


def waiting_keys(
    record: Record, file: OnDisk, settings: dict[str, Any], since: float, now: float
) -> Waiting | None:
    """`since` is when the present config was written."""
    if since <= record.began:
        return None
    if dig(settings, "gateway", "reload", "mode") == "off":
        return _while_reload_is_off(record, file)
    signs = record.signs
    came_up = signs.last("listening")
    began = max(record.began, came_up.at if came_up else 0.0)
    if withheld := signs.of("restart-withheld", since=began):
        keys = _keys(*(sign.text for sign in withheld))
        return Waiting(keys, 'It needs a restart, and gateway.reload.mode is "hot".')
    due = signs.last("restart-due", since=max(began, since))
    if due and now - due.at > _RESTARTS_WITHIN:
        return Waiting(_keys(due.text), "It needs a restart, which has not happened.")
    changed = signs.last("changed", since=max(began, since))
    outcome = changed and signs.last("reloaded", "reload-failed", since=changed.at)
    if changed and outcome and outcome.what == "reload-failed":
        return Waiting(_keys(changed.text), "The gateway tried to reload it, and failed.")
    if due:
        return Waiting([], "The gateway is about to restart, to take the change.")
    return None


def _while_reload_is_off(record: Record, file: OnDisk) -> Waiting | None:
    """The edit that switches reloading off is the first that is not taken."""
    edits = [edit for edit in record.edits if edit.at > record.began]
    logged = record.signs.of("changed", since=record.began)
    if edits and edits[-1].after == file.digest:
        switched = [n for n, edit in enumerate(edits) if any(map(_is_switch, edit.keys))]
        edits = edits[max(switched, default=0) :]
        keys = _keys(*(", ".join(edit.keys) for edit in edits))
        ran = edits[0].before if any(not _is_switch(key) for key in edits[0].keys) else ""
        ran = ran or (edits[0].after if switched else edits[0].before)
        return Waiting(keys, _RELOAD_IS_OFF, ran) if keys and ran != file.digest else None
    if logged:
        taken = record.signs.last("reloaded")
        keys = _keys(*(sign.text for sign in logged if not taken or sign.at > taken.at))
        return Waiting(keys, _RELOAD_IS_OFF) if keys else None
    if file.changed_at is None:
        return None
    return Waiting([], f"It was changed after the gateway started. {_RELOAD_IS_OFF}")


def _keys(*lists: str) -> list[str]:
    """Without the switch itself, and the stamps that OpenClaw writes."""
    keys = {key.strip() for each in lists for key in each.split(",")}
    return sorted(
        key for key in keys if key and not _is_switch(key) and key.split(".")[0] != "meta"
    )


def _is_switch(key: str) -> bool:
    return key.startswith(_RELOAD_KEY)
