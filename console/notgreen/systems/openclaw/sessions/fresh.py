"""Starts a new session in a chat, as typing /new there does."""

import time
import uuid
from datetime import datetime
from pathlib import Path

from notgreen.access.shapes import dig
from notgreen.model.fixes import (
    Effect,
    FixFailed,
    Options,
    Preview,
    Refused,
    Result,
    Work,
    described,
)
from notgreen.systems.openclaw.program import OpenClaw
from notgreen.systems.openclaw.sessions import backup, lifetime
from notgreen.systems.openclaw.sessions.entries import Entry
from notgreen.systems.openclaw.sessions.fixing import SessionFix, ask, interruption, reason_in
from notgreen.systems.openclaw.sessions.models import is_paid, pinned_model

_TIMEOUT = 120
_TURN_TIMEOUT = 1800
"""A local model can take many minutes over a full window."""
_COPY_NAME = "earlier-session.jsonl"
_SAVE_REQUEST = (
    "This chat is about to get a new session, in which you will not see this conversation. "
    "Add whatever from it is worth remembering to memory/{day}.md now, and keep what that file "
    "already holds. Do nothing else."
)
_FORGETS = "The agent will no longer see this conversation, and remembers only what it has saved."
_UNCHANGED = "The chat keeps its present session."


class Fresh(SessionFix):
    def preview(self, options: Options) -> Preview:
        self.program()
        with self.found() as (store, entry):
            self.transcript(store, entry)
        pinned = pinned_model(self.install, self.agent, entry)
        stays = f", still pinned to {pinned}" if entry.model_override_source == "user" else ""
        offer = "To have it save first, choose that in the options, or add --save."
        return Preview(
            target=self.key,
            steps=[
                *([self._saving_step(entry, pinned)] if options.save else []),
                "Copy the transcript to notgreen's backups",
                "Start a new session through the gateway (sessions.reset)",
                f"Read the chat again: it should be empty{stays}",
            ],
            lock=self.lock,
            fingerprint=_identity(entry),
            backs_up=["The whole transcript, as JSON lines. OpenClaw keeps its own too."],
            could_lose=[_FORGETS if options.save else f"{_FORGETS} {offer}", *interruption(entry)],
            options=["save"],
        )

    def run(self, options: Options, work: Work) -> Result:
        program = self.program()
        saved = self._save(program, work) if options.save else ""
        work.step("Copy the transcript")
        with self.found() as (store, before):
            try:
                copy = work.backup_dir() / _COPY_NAME
                backup.write_copy(store, self.transcript(store, before), copy)
            except OSError as error:
                raise FixFailed(f"No backup could be made ({error}). {_UNCHANGED}") from None
        work.backed_up(copy, "This copy is for reading. A session cannot be resumed from it.")
        work.step("Start a new session")
        params = self.params(reason="new", **self.guard(before))
        reply = ask(program, "sessions.reset", params, _TIMEOUT)
        work.step("Read the chat again")
        with self.found_again() as (_, after):
            is_new = _identity(after) != _identity(before)
        effect: Effect = "fixed"
        summary = "The chat has a new, empty session."
        if not is_new and dig(reply, "ok"):
            effect, summary = "no effect", "The gateway agreed, but the session is unchanged."
        elif not is_new:
            effect, summary = "failed", f"No new session was started: {reason_in(reply)}"
        row = work.look()
        if is_new and row and row.state == "pinned":
            effect = "improving" if "bloated" in work.before.facts.get("also", ()) else "no effect"
            summary += " Its pin has stayed, and the fix unpin clears that."
        return Result(
            effect=effect,
            summary=saved + summary,
            before=described(work.before),
            after=described(row),
        )

    def _saving_step(self, entry: Entry, pinned: str | None) -> str:
        resets_at = lifetime.resets_at(self.install, self.key, entry)
        if resets_at is not None and resets_at <= time.time():
            raise Refused(
                "It cannot be asked to save, because its next turn starts a new session anyway. "
                "Leave out the option to save."
            )
        model = pinned or self.agent.model
        paid = ", a paid model" if model and is_paid(self.install, model) else ""
        return (
            f"Ask the agent to write what matters to its memory. That is one turn on "
            f"{model or 'its model'}{paid}, and nothing is sent to the chat"
        )

    def _save(self, program: OpenClaw, work: Work) -> str:
        """Judged by the files, since a model may say that it has saved and write nothing."""
        work.step("Ask the agent to save what matters")
        before = self._notes()
        params = {
            "sessionKey": self.key,
            "agentId": self.agent.id,
            "message": _SAVE_REQUEST.format(day=datetime.now().astimezone().date()),
            "deliver": False,
            "idempotencyKey": str(uuid.uuid4()),
        }
        reply = ask(program, "agent", params, _TURN_TIMEOUT, "--expect-final")
        if dig(reply, "status") != "ok":
            why = reason_in(reply) or dig(reply, "summary") or "the gateway gave no reason"
            raise FixFailed(f"The agent could not be asked to save ({why}). {_UNCHANGED}")
        changed = [path for path, stamp in self._notes().items() if before.get(path) != stamp]
        if not changed:
            raise FixFailed(
                f"The agent wrote nothing to its memory. {_UNCHANGED} If there is nothing to keep, "
                "run the fix again without saving."
            )
        names = ", ".join(sorted(str(path.relative_to(self.agent.workspace)) for path in changed))
        return f"The agent saved to {names}. "

    def _notes(self) -> dict[Path, tuple[int, int]]:
        patterns = ("MEMORY.md", "USER.md", "memory/**/*.md")
        paths = (path for pattern in patterns for path in self.agent.workspace.glob(pattern))
        found = {path: path.stat() for path in paths if path.is_file()}
        return {path: (status.st_mtime_ns, status.st_size) for path, status in found.items()}


def _identity(entry: Entry) -> str:
    """From 2026.8 on, a new session keeps the id of the old one."""
    return f"{entry.session_id} {entry.session_started_at}"
