"""What the fixes of one session share: finding it again, and asking the gateway about it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from notgreen.access.shapes import dig
from notgreen.model.errors import Absent, Unreadable
from notgreen.model.fixes import Fix, FixFailed, Refused
from notgreen.readings.scope import Scope
from notgreen.systems.openclaw.install import load_install
from notgreen.systems.openclaw.program import OpenClaw
from notgreen.systems.openclaw.sessions.entries import Entry, read_entries
from notgreen.systems.openclaw.sessions.store import Store, open_store
from notgreen.systems.openclaw.sessions.transcripts import Transcript, current_transcript
from notgreen.text.wording import one_line

_GUARDED_FROM = (2026, 9, 6)


class SessionFix(Fix):
    """Every row offers one, so it is built from a few names and reads the config itself."""

    def __init__(
        self, scope: Scope, state_dir: Path, profile: str, agent_id: str, key: str
    ) -> None:
        self.scope, self.install = load_install(scope, state_dir, profile)
        agent = next((each for each in self.install.agents if each.id == agent_id), None)
        if agent is None:
            raise Refused(f"The agent {agent_id} is no longer in {self.install.config_path}.")
        self.agent = agent
        self.key = key
        self.lock = f"openclaw session {state_dir} {agent_id} {key}"

    @contextmanager
    def found(self) -> Iterator[tuple[Store, Entry]]:
        """The session as it is now. The gateway would take a key that it lacks for a new one."""
        try:
            with open_store(self.scope, self.install, self.agent) as store:
                entry = read_entries(store).get(self.key)
                if entry is None:
                    raise Refused(f"{self.key} is no longer in {store.path}.")
                if not isinstance(entry, Entry):
                    raise entry
                yield store, entry
        except (Absent, Unreadable) as error:
            raise Refused(f"{self.key} cannot be read: {error}") from None

    @contextmanager
    def found_again(self) -> Iterator[tuple[Store, Entry]]:
        """The same after a change, when it is too late to refuse."""
        try:
            with self.found() as session:
                yield session
        except Refused as error:
            raise FixFailed(f"The gateway was asked, but now {error}") from None

    def program(self) -> OpenClaw:
        return OpenClaw(self.scope, self.install)

    def transcript(self, store: Store, entry: Entry) -> Transcript:
        transcript = current_transcript(store, self.key, entry)
        if transcript is None:
            raise Refused(f"{self.key} has no conversation yet.")
        return transcript

    def guard(self, entry: Entry) -> dict[str, str]:
        """Has the gateway refuse, where it can, if the session has been replaced meanwhile."""
        can = (self.install.version or (0, 0, 0)) >= _GUARDED_FROM
        return {"expectedSessionId": entry.session_id} if can and entry.session_id else {}

    def params(self, **others: Any) -> dict[str, Any]:
        """A key such as `global` does not name its agent."""
        owner = {} if self.key.startswith("agent:") else {"agentId": self.agent.id}
        return {"key": self.key, **owner, **others}


def ask(
    program: "OpenClaw", method: str, params: dict[str, Any], timeout: float, *flags: str
) -> Any:
    """The reply, or one in the gateway's own form that says why none came. A call that failed or
    timed out may still have done its work, so the caller reads again in any case."""
    try:
        return program.gateway_call(method, params, timeout, *flags)
    except (FixFailed, Unreadable) as error:
        return {"ok": False, "reason": str(error)}


def interruption(entry: Entry) -> list[str]:
    return ["A turn is running now, and may be cut short."] if entry.status == "running" else []


def reason_in(reply: Any) -> str:
    said = dig(reply, "reason") or dig(reply, "error", "message") or dig(reply, "error")
    return one_line(str(said or ""))
