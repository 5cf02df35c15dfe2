"""How the `run` fix is judged, whatever the scheduler."""

from notgreen.model.fixes import Result, Work, described, judged


def judged_run(work: Work, attempted: bool, otherwise: str) -> Result:
    """A job that was healthy stays so without running, so a new attempt has to be on record."""
    after = work.look()
    if not attempted:
        before = described(work.before)
        return Result(effect="no effect", summary=otherwise, before=before, after=described(after))
    result = judged(work, after, "It ran.")
    if after and after.state == "resting":
        result.effect, result.summary = "no effect", after.really
    elif after and result.effect == "no effect":
        result.summary = f"{after.really} {after.quote}".strip()
    return result
