"""What each OpenClaw release does with the bootstrap files."""

from msgspec import Struct

from notgreen.systems.openclaw.install import Version

NEWEST: Version = (2026, 9, 6)
USER_CAP = 4000
_REWORKED: Version = (2026, 8, 1)
_ORDER = ("AGENTS", "SOUL", "TOOLS", "IDENTITY", "USER", "HEARTBEAT", "BOOTSTRAP", "MEMORY")
_RETIRED = ("TOOLS.md", "HEARTBEAT.md")
_FOR_CRON = ("agents.md", "soul.md", "tools.md", "identity.md", "user.md")


class Release(Struct, frozen=True):
    version: Version

    @property
    def reworked(self) -> bool:
        """TOOLS.md and HEARTBEAT.md are retired, USER.md has its own cap, links are refused,
        groups lose MEMORY.md, and a cut spares surrogate pairs."""
        return self.version >= _REWORKED

    @property
    def file_cap(self) -> int:
        return 12_000 if (2026, 4, 15) <= self.version < (2026, 6, 0) else 20_000

    @property
    def total_cap(self) -> int:
        return 150_000 if self.version < (2026, 4, 15) else 60_000

    @property
    def order(self) -> list[str]:
        """The order in which the total is spent."""
        return [name for stem in _ORDER if (name := f"{stem}.md") not in self.retired]

    @property
    def retired(self) -> tuple[str, ...]:
        return _RETIRED if self.reworked else ()

    @property
    def fills_limit(self) -> bool:
        """A cut keeps 75% and 25% of the room beside the marker, not 70% and 20% of the limit."""
        return self.version >= (2026, 4, 20)

    @property
    def takes_lowercase_memory(self) -> bool:
        return self.version < (2026, 4, 23)

    @property
    def has_agent_caps(self) -> bool:
        return self.version >= (2026, 5, 14)

    @property
    def digests_agents(self) -> bool:
        return self.version >= (2026, 5, 19)

    @property
    def digests_context(self) -> bool:
        """The digest keeps the line of prose above a rule, and knows rules in Chinese."""
        return self.version >= (2026, 9, 4)

    def sessions(self, name: str) -> dict[str, bool]:
        """Whether each kind of session gets a file."""
        name = name.lower()
        few = self.version >= (2026, 5, 22)
        return {
            "direct chats": True,
            "group chats": not (self.reworked and name == "memory.md"),
            "cron jobs": name in _FOR_CRON,
            "sub-agents": name in (("agents.md", "tools.md") if few else _FOR_CRON),
        }
