"""The cron daemon's row in Units."""

from notgreen.model.platform import on_mac
from notgreen.readings.base import finding_id
from notgreen.readings.jobs import Reason
from notgreen.readings.units import Daemon
from notgreen.systems.cron.evidence import Scheduler
from notgreen.text.wording import count

SYSTEM = "cron"
SCHEDULER_ID = finding_id("units", SYSTEM, "", "", "daemon")
START = (
    "sudo launchctl kickstart system/com.vix.cron"
    if on_mac()
    else "sudo systemctl start cron || sudo service cron start"
)
NOT_RUNNING = Reason("cron is not running", "Start cron.", START, cause=SCHEDULER_ID)


def scheduler_reading(scheduler: Scheduler, own_jobs: int) -> list[Daemon]:
    """Only where somebody has given it work: a container has stock crontabs and no cron."""
    if not own_jobs or scheduler.hidden:
        return []
    daemon = Daemon(
        system=SYSTEM,
        owner="",
        subject="cron daemon",
        key="daemon",
        answer="answers" if scheduler.pid else "silent",
        seen="its process is alive" if scheduler.pid else "no cron process is running",
        says="installed",
        needed_for=count(own_jobs, "job"),
        pid=scheduler.pid,
        unit="cron.service",
        really_from="the process table",
        start_command=START,
        command="pgrep -l -x 'crond?'",
    )
    return [daemon]
