"""Opens a Write view as the key does."""

import asyncio
from contextlib import closing
from datetime import UTC, datetime

from notgreen.engine.local_box import LocalBox
from notgreen.model.pages import WRITE, offering
from tests.support.live import plan_for


def write_view(home, system):
    """Of that system's agent. Only the home's files are read."""

    async def look():
        plan = plan_for("--home", home, "--now", datetime.now(UTC).isoformat())
        with closing(LocalBox(plan)) as box:
            report = await box.monitor.read_once()
            agent = next(each for each in report.agents if each.system == system)
            return await box.page(offering(report, agent, WRITE), WRITE)

    return asyncio.run(look())


def fates(parts):
    """Oldest first."""
    return [part.status for part in reversed(parts)]
