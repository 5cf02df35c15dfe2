"""Settings of the Jobs pane."""

from notgreen.config.base import Name, Positive, Seconds, Section


class Jobs(Section, kw_only=True, frozen=True):
    grace: Seconds = Seconds(300)
    """How late a job may start before it is `overdue`. Hermes has a limit of its own instead."""
    stuck_after: Seconds = Seconds(2 * 3600)
    """How long a run may last before it is `stuck` (if its process cannot be seen) or `overdue`
    (if it holds up the next run)."""
    vanished_for: Seconds = Seconds(7 * 86400)
    """How long to keep reporting a one-time job's only run, or a job that OpenClaw set aside."""
    busy_skips: Positive = 2
    """How many times in a row a job may be skipped because its agent is busy, with no alarm."""
    placeholders: tuple[Name, ...] = ("placeholder", "stub", "not implemented", "todo: implement")
    """Words that mark a job as unfinished. A run is `hollow` when its output is short and one of
    them stands by itself in the last line, as in "Sync complete (placeholder)"."""
    crontabs: bool = True
    """Whether to read the user's and the system's crontabs."""
    cron_folder: Name = "/etc"
    """The folder that holds `crontab`, `cron.d`, `cron.daily` and the like."""


class Job(Section, kw_only=True, frozen=True):
    """A file that a job must change. If a run leaves it as it was, the job is `hollow`."""

    name: Name
    """The job's name as the pane shows it, or its finding's id."""
    writes: Name
    """A file, folder or glob that each successful run changes."""
