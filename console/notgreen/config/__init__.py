"""The config file's shape. Every key is optional, and an unknown one is refused."""

import pickle
from collections.abc import Callable
from functools import lru_cache

from msgspec.structs import asdict

from notgreen.config.base import Section
from notgreen.config.budgets import Budget, Budgets
from notgreen.config.chats import Chats
from notgreen.config.console import Console, Kiosk
from notgreen.config.general import Home, Ignore, Refresh
from notgreen.config.hosts import Host
from notgreen.config.index import Index
from notgreen.config.jobs import Job, Jobs
from notgreen.config.keys import keymap
from notgreen.config.measuring import Compare, Qdrant
from notgreen.config.models import Model, Models
from notgreen.config.mounts import Mount, Mounts
from notgreen.config.recall import Canary, Capture, Journal, Journals, Trace
from notgreen.config.relevance import Relevance
from notgreen.config.sessions import Sessions
from notgreen.config.spend import Spend
from notgreen.config.units import Unit, Units
from notgreen.config.upkeep import Upkeep
from notgreen.config.watch import Alert, Watch

_LEAST_STALE_SECONDS = 30.0


class Config(Section, kw_only=True, frozen=True):
    read_only: bool = False
    """If true, notgreen offers no fixes and runs no deep checks."""
    confirm: bool = True
    """If false, a fix that loses nothing runs without its preview."""

    refresh: Refresh = Refresh()
    console: Console = Console()
    kiosk: Kiosk = Kiosk()
    keys: dict[str, str] = {}
    """Other keys for the console's actions, by binding id."""
    watch: Watch = Watch()

    chats: Chats = Chats()
    units: Units = Units()
    jobs: Jobs = Jobs()
    mounts: Mounts = Mounts()
    budgets: Budgets = Budgets()
    index: Index = Index()
    sessions: Sessions = Sessions()
    models: Models = Models()
    journals: Journals = Journals()
    capture: Capture = Capture()
    upkeep: Upkeep = Upkeep()
    spend: Spend = Spend()

    ignore: tuple[Ignore, ...] = ()
    home: tuple[Home, ...] = ()
    host: tuple[Host, ...] = ()
    alert: tuple[Alert, ...] = ()
    unit: tuple[Unit, ...] = ()
    job: tuple[Job, ...] = ()
    mount: tuple[Mount, ...] = ()
    budget: tuple[Budget, ...] = ()
    model: tuple[Model, ...] = ()
    journal: tuple[Journal, ...] = ()
    recall: tuple[Canary, ...] = ()
    relevance: tuple[Relevance, ...] = ()
    compare: tuple[Compare, ...] = ()
    trace: tuple[Trace, ...] = ()
    qdrant: tuple[Qdrant, ...] = ()

    def __reduce__(self) -> tuple[Callable[[bytes], "Config"], tuple[bytes]]:
        """It goes to a worker with every read, so it is packed and unpacked only once."""
        if not (_last_packed and _last_packed[0][0] is self):
            _last_packed[:] = [(self, pickle.dumps(asdict(self)))]
        return _unpacked, (_last_packed[0][1],)

    @property
    def stale_after(self) -> float:
        return self.console.stale_after or max(2 * self.refresh.poll, _LEAST_STALE_SECONDS)

    def __post_init__(self) -> None:
        if self.keys:
            keymap(self.keys)
        labels = [home.label for home in self.home]
        if twice := next((label for label in labels if labels.count(label) > 1), None):
            raise ValueError(f"home.name: two homes are called {twice!r}; give each its own name")
        for key, names in {
            "journal.path": [journal.path for journal in self.journal],
            "host.name": [host.name for host in self.host],
            "alert.name": [alert.label for alert in self.alert],
            "recall.name": [canary.name for canary in self.recall],
            "relevance.name": [check.name for check in self.relevance],
            "compare.name": [compare.name for compare in self.compare],
            "trace.name": [trace.name for trace in self.trace],
            "qdrant.name": [qdrant.label for qdrant in self.qdrant],
        }.items():
            if twice := next((name for name in names if names.count(name) > 1), None):
                raise ValueError(f"{key}: {twice!r} is used twice; each needs its own")


_last_packed: list[tuple[Config, bytes]] = []


@lru_cache(2)
def _unpacked(packed: bytes) -> Config:
    return Config(**pickle.loads(packed))
