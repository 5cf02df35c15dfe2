"""Watches a restarted unit or container for long enough to see whether its loop goes on."""

import time
from collections.abc import Callable

from notgreen.config.units import Units
from notgreen.model.fixes import Result, Work, described, judged
from notgreen.text.wording import duration

LOOK_SECONDS = 0.25
_LONGEST_WATCH = 120.0
_READ_AGAIN_SECONDS = 3.0


def watch(work: Work, limits: Units, ended: Callable[[], str | None]) -> Result:
    """`ended` gives None while the new run lasts, "" once it has done its work, and else how it
    fell. The count of restarts proves nothing here, since a restart may zero it."""
    began, needed = time.monotonic(), _time_needed(work, limits)
    work.step(f"Watch it for {duration(min(needed, _LONGEST_WATCH))}")
    read_at = min(needed, _LONGEST_WATCH)
    while (fall := ended()) is None:
        up = time.monotonic() - began
        work.progress(f"up for {duration(up)}")
        if up >= read_at:
            after = work.look()
            unsure = up < needed or (after is not None and after.state == "crash-loop")
            if (not unsure or up >= _LONGEST_WATCH) and (fall := ended()) is None:
                result = judged(work, after, f"It has stayed up for {duration(up)}.")
                if unsure:
                    result.effect = "improving"
                    result.summary = (
                        f"It has been up for {duration(up)}. It used to last longer before "
                        "it crashed, so look again later."
                    )
                elif after and after.state == "no-linger":
                    result.effect, result.summary = "fixed", f"It has stayed up for {duration(up)}."
                return result
            read_at = up + _READ_AGAIN_SECONDS
        time.sleep(LOOK_SECONDS)
    after = work.look()
    if not fall or (after and after.state == "poller"):
        return judged(work, after, "It did its work and exited.")
    return Result(
        effect="no effect",
        summary=f"It went down again: {fall}.",
        before=described(work.before),
        after=described(after),
    )


def _time_needed(work: Work, limits: Units) -> float:
    """Half as long again as a run used to last."""
    facts = work.before.facts
    lasted = facts.get("ran_for")
    if lasted is None and work.before.verdict == "fail" and facts.get("restarts_per_hour"):
        lasted = 3600 / facts["restarts_per_hour"]
    in_a_loop = work.before.verdict == "fail" and lasted and lasted <= limits.slowest_loop
    return float(max(limits.settle, 1.5 * lasted if in_a_loop and lasted else 0))
