"""Settings of the Jobs pane."""

from notgreen.config.base import Name, Positive, Seconds, Section


class Jobs(Section, kw_only=True, frozen=True):
    grace: Seconds = Seconds(300)
    """How late a job may be before it is `overdue`, where its scheduler has no grace of its own."""
    stuck_after: Seconds = Seconds(2 * 3600)
    """How long a job may stay marked running, where no process can be asked about it."""
    vanished_for: Seconds = Seconds(7 * 86400)
    """How long a one-shot job that has had its turn is judged on it."""
    busy_skips: Positive = 2
    """How many skips in a row are still `resting` when the reason is that the agent was busy."""
    placeholders: tuple[Name, ...] = ("placeholder", "stub", "not implemented", "todo: implement")
    """A run is `hollow` when its output is short and the last line has one of these as a clause."""
    crontabs: bool = True
    """Whether to read the user's and the system's crontabs."""
    cron_folder: Name = "/etc"
    """Where `crontab`, `cron.d` and the run-parts folders are."""


class Job(Section, kw_only=True, frozen=True):
    """What a job must leave behind to count as having done its work."""

    name: Name
    """The job's name as the pane shows it, or its finding's id."""
    writes: Name
    """A file, folder or glob that each successful run changes."""
