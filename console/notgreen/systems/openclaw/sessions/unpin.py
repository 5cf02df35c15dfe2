"""Clears a session's model override."""

import json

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
from notgreen.systems.openclaw.program import shown
from notgreen.systems.openclaw.sessions.fixing import SessionFix, ask, reason_in
from notgreen.systems.openclaw.sessions.models import pinned_model, window_of

_TIMEOUT = 120


class Unpin(SessionFix):
    def preview(self, options: Options) -> Preview:
        self.program()
        with self.found() as (_, entry):
            pinned = pinned_model(self.install, self.agent, entry)
        if pinned is None:
            raise Refused(f"{self.key} is not pinned.")
        default = self.agent.model or "its agent's default model"
        window = window_of(self.install, self.agent, self.agent.model)
        too_long = window and (entry.total_tokens or 0) > window
        loss = f"Its conversation does not fit the window of {default}, and will be compacted."
        return Preview(
            target=self.key,
            steps=[
                f"Clear the pin to {pinned} through the gateway (sessions.patch)",
                f"Read the session again: its next turn should go to {default}",
            ],
            lock=self.lock,
            fingerprint=f"{entry.session_id} {pinned}",
            could_lose=[loss] if too_long else [],
        )

    def run(self, options: Options, work: Work) -> Result:
        program = self.program()
        work.step(f"Clear the pin of {self.key}")
        with self.found() as (_, before):
            params = self.params(model=None, **self.guard(before))
        reply = ask(program, "sessions.patch", params, _TIMEOUT)
        work.step("Read the session again")
        with self.found_again() as (_, after):
            still = pinned_model(self.install, self.agent, after)
        if before.session_id and after.session_id != before.session_id and not after.session_file:
            delete = ("gateway", "call", "sessions.delete", "--params", json.dumps(self.params()))
            raise FixFailed(
                f"{self.key} was deleted or reset meanwhile. If an empty session now stands in "
                f"its place: {shown(self.install, *delete)}"
            )
        effect: Effect = "fixed"
        summary = (
            f"The pin is gone. Its next turn goes to {self.agent.model or 'the default model'}."
        )
        if still and dig(reply, "ok"):
            effect, summary = "no effect", f"The gateway agreed, but it is still pinned to {still}."
        elif still:
            effect, summary = "failed", f"It is still pinned to {still}: {reason_in(reply)}"
        return Result(
            effect=effect,
            summary=summary,
            before=described(work.before),
            after=described(work.look()),
        )
