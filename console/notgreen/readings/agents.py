"""The agents that a system declares."""

from notgreen.model.panes import Pane
from notgreen.readings.base import Reading, finding_id


class DeclaredAgent(Reading, kw_only=True):
    """`subject` is its name. It makes a line in the list of agents, and no row in a pane."""

    pane: Pane = "units"
    runs_on: str
    model: str | None = None
    gateway_id: str = ""
    """The row in Units of the process that answers for it. Empty if it runs only when called."""

    @property
    def agent_id(self) -> str:
        return finding_id("agents", self.system, self.place, "", self.subject)
