"""Brings an agent's memory index up to date, through OpenClaw's own command."""

from notgreen.model.fixes import Fix, Options, Preview, Result, Work, judged
from notgreen.readings.scope import Scope
from notgreen.systems.openclaw.agents import Agent
from notgreen.systems.openclaw.index.settings import is_mismatched, search_of
from notgreen.systems.openclaw.index.store import read_store
from notgreen.systems.openclaw.install import Install
from notgreen.systems.openclaw.program import OpenClaw, shown

_BUSY = "another OpenClaw process owns"
_TRIES = 3


class Reindex(Fix):
    def __init__(self, scope: Scope, install: Install, agent: Agent) -> None:
        self.scope, self.install, self.agent = scope, install, agent
        self.search = search_of(install, agent)
        self.program = OpenClaw(scope, install)

    def preview(self, options: Options) -> Preview:
        arguments = self._arguments(options)
        which = "every note" if "--force" in arguments else "each new or changed note"
        cost = f"It sends {which} to {self.search.embedder}, which may charge for it"
        return Preview(
            target=f"the memory index of {self.agent.id}",
            steps=[
                shown(self.install, *arguments),
                *([] if self.search.provider == "none" else [cost]),
                "Compare the notes with the index again",
            ],
            lock=f"openclaw index {self.install.state_dir.resolve()} {self.agent.id}",
            fingerprint=f"{self.search.embedder} {arguments}",
            options=["force"],
        )

    def run(self, options: Options, work: Work) -> Result:
        arguments = self._arguments(options)
        work.step(shown(self.install, *arguments))
        for _ in range(_TRIES):
            finished = self.program.run(*arguments, timeout=self.scope.config.index.follow_for)
            if _BUSY not in finished.stdout + finished.stderr:
                break
            work.progress("The gateway is using the index. Trying again.")
        work.step("Compare the notes with the index again")
        after = work.look()
        result = judged(work, after, "Every note is indexed.")
        facts = after.facts if after else {}
        # A note that was changed lately raises no alarm, and is not indexed for that.
        unfinished = facts.get("in_flight") or (after and after.state == "draining")
        if after and "off" in (after.state, *facts.get("also", ())):
            result.effect, result.summary = "no effect", "The index is still not built."
        if finished.status and (result.effect != "fixed" or unfinished or "--force" in arguments):
            result.effect, result.summary = "failed", finished.complaint
        elif result.effect == "fixed" and unfinished:
            result.effect, result.summary = "improving", "Some notes are not indexed yet."
        return result

    def _arguments(self, options: Options) -> list[str]:
        """A plain run skips each file whose hash is unchanged, whatever its vectors are."""
        store = read_store(self.scope, self.install, self.agent)
        rows = store.files.values()
        unsound = bool(rows) and (
            store.identity is None
            or is_mismatched(self.install, self.search, store.identity)
            or not any(row.chunks for row in rows)
            or (self.search.provider != "none" and any(row.without_vector for row in rows))
        )
        force = ["--force"] if options.force or unsound else []
        return ["memory", "index", "--agent", self.agent.id, *force]
