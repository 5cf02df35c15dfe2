"""Makes a session lighter: by a model's summary, or by dropping its oldest lines."""

from typing import Any

from msgspec import Struct

from notgreen.access.shapes import dig
from notgreen.model.fixes import Effect, Options, Preview, Refused, Result, Work, described
from notgreen.systems.openclaw.agents import resolve_model
from notgreen.systems.openclaw.sessions import backup, models, trim
from notgreen.systems.openclaw.sessions.entries import Entry, read_entries
from notgreen.systems.openclaw.sessions.fixing import SessionFix, ask, interruption, reason_in
from notgreen.systems.openclaw.sessions.store import Store
from notgreen.systems.openclaw.sessions.transcripts import lines
from notgreen.text.wording import count

_TIMEOUT = 1800
"""A local model can take many minutes over a full window."""
_NOTHING_TO_DO = ("already compacted", "nothing to compact", "no real conversation")
_READ_AGAIN = "Count its events and compactions again"


class Weight(Struct):
    """What a compaction is judged by, since it takes the token count away."""

    events: int = 0
    bytes: int = 0
    compactions: int = 0

    def __str__(self) -> str:
        return f"{count(self.events, 'event')}, {count(self.compactions, 'compaction')}"


class Compact(SessionFix):
    def preview(self, options: Options) -> Preview:
        program = self.program()
        with self.found() as (store, entry):
            if options.max_lines is None:
                return self._summary_preview(store, entry)
            preview = self._trim_preview(store, entry, options.max_lines)
        if not store.db:
            # The files tell which gateway last ran, and the command which one will run next.
            if self.install.version:
                trim.require_safe_release(self.install.version)
            trim.require_safe_release(program.version() or self.install.version)
        return preview

    def run(self, options: Options, work: Work) -> Result:
        program, keep = self.program(), options.max_lines
        with self.found() as (store, entry):
            before = self._weigh(store, entry)
            if keep is not None and before.events > keep:
                work.step("Back up the conversation")
                backup.back_up(store, self.transcript(store, entry), work)
        if keep is not None and before.events <= keep:
            # Not even asked: a turn that came in meanwhile would be trimmed with no backup.
            summary = f"No compaction needed: it has only {count(before.events, 'line')}."
            return Result(
                effect="no effect", summary=summary, before=str(before), after=str(before)
            )
        work.step(f"Trim it to {count(keep, 'line')}" if keep else "Have it summarised")
        params = self.params(maxLines=keep) if keep else self.params()
        reply = ask(program, "sessions.compact", params, _TIMEOUT)
        work.step(_READ_AGAIN)
        with self.found_again() as (store, entry):
            after = self._weigh(store, entry)
        done = after.events < before.events if keep else after.compactions > before.compactions
        row = work.look()
        effect, summary = _why_not(reply)
        if done:
            effect, summary = (
                "fixed",
                f"It was trimmed to {after.events:,} lines."
                if keep
                else "The older turns were summarised.",
            )
            if row and "bloated" in (row.state, *row.facts.get("also", ())):
                lighter = row.facts["tokens"] < (work.before.facts["tokens"] or 0)
                effect = "improving" if lighter else "no effect"
                summary += " It still fills most of the context window."
        return Result(
            effect=effect,
            summary=summary,
            before=f"{described(work.before)} ({before})",
            after=f"{described(row)} ({after})",
        )

    def _summary_preview(self, store: Store, entry: Entry) -> Preview:
        model, why = self._summariser(store, entry)
        paid = ", a paid model" if model and models.is_paid(self.install, model) else ""
        return Preview(
            target=self.key,
            steps=[
                f"Have {model or 'the default model'} ({why}{paid}) summarise the older turns",
                _READ_AGAIN,
            ],
            lock=self.lock,
            fingerprint=f"{entry.session_id} {model} {entry.compaction_count or 0}",
            could_lose=[
                "The model then sees a summary instead of the older turns, and saves no memories "
                "first. The transcript keeps those turns.",
                *interruption(entry),
            ],
            options=["max_lines"],
        )

    def _summariser(self, store: Store, entry: Entry) -> tuple[str | None, str]:
        install, agent = self.install, self.agent
        if chosen := dig(agent.settings, "compaction", "model"):
            return resolve_model(install.settings, str(chosen)), "set as compaction.model"
        if pinned := models.pinned_model(install, agent, entry):
            return pinned, "this session's pin"
        if inherited := models.parents_pin(install, agent, entry, read_entries(store)):
            return inherited, "its parent session's pin"
        return agent.model, "its agent's model"

    def _trim_preview(self, store: Store, entry: Entry, keep: int) -> Preview:
        if keep < 1:
            raise Refused("A trim keeps at least 1 line, which is the header.")
        weight = self._weigh(store, entry)
        lost = max(weight.events - keep, 0)
        messages, blocks = trim.dropped(store, self.transcript(store, entry), lost)
        loss = (
            f"{lost:,} of its {count(weight.events, 'line')}, with {count(messages, 'message')}, "
            "and no summary in their place. The cut may fall in the middle of an exchange."
        )
        return Preview(
            target=self.key,
            steps=[
                "Back up the conversation",
                f"Keep its header and last {count(keep - 1, 'line')} (sessions.compact)",
                _READ_AGAIN,
            ]
            if lost
            else [f"Nothing: it has only {count(weight.events, 'line')}"],
            lock=self.lock,
            fingerprint=f"{entry.session_id} {weight.events}",
            backs_up=backup.planned(store, weight.bytes) if lost else [],
            could_lose=[loss, *interruption(entry)] if lost else [],
            blocks=blocks,
            type_to_confirm=self.key,
            options=["max_lines"],
        )

    def _weigh(self, store: Store, entry: Entry) -> Weight:
        weight = Weight(compactions=entry.compaction_count or 0)
        for line in lines(store, self.transcript(store, entry)):
            weight.events += 1
            weight.bytes += len(line) + 1
        return weight


def _why_not(reply: Any) -> tuple[Effect, str]:
    reason = reason_in(reply)
    if dig(reply, "compacted"):
        return "no effect", "The gateway said that it compacted, but the session is unchanged."
    if dig(reply, "ok") or any(words in reason.lower() for words in _NOTHING_TO_DO):
        return "no effect", "No compaction needed" + (f" ({reason})." if reason else ".")
    return "failed", f"It was not compacted: {reason or 'the gateway gave no reason.'}"
