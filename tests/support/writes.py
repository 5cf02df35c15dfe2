"""Opens a Write view as the key does."""

import asyncio
from datetime import UTC, datetime

from notgreen.model.pages import WRITE, offering
from tests.support.live import plan_for, running


def write_view(home, system):
    """Of that system's agent, or else of its row. Only the home's files are read."""

    async def look():
        plan = plan_for("--home", home, "--now", datetime.now(UTC).isoformat())
        async with running(plan) as box:
            holders = [*box.report.agents, *box.report.findings]
            offers = (offering(box.report, h, WRITE) for h in holders if h.system == system)
            return await box.page(next(filter(None, offers)), WRITE)

    return asyncio.run(look())


def fates(parts):
    """Oldest first."""
    return [part.status for part in reversed(parts)]
