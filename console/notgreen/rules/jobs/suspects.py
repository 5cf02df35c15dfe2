"""A job that failed on its model points to that model's row, so one dead key is one alarm."""

import re

from notgreen.readings.jobs import ScheduledJob
from notgreen.readings.models import model_suspects
from notgreen.rules.base import Trouble

_OF_A_MODEL = re.compile(
    r"(?i)\b(40[0-4]|429|5\d\d|llm|models?|provider|api key|o?auth\w*|log ?in|sign in|billing"
    r"|credits?|quota|rate.?limit\w*|overloaded|connection error|empty response)\b|FailoverError"
)
_OF_THE_JOB = re.compile(r"(?i)deliver|channel|\bscript\b|not allowed")


def suspects_of(job: ScheduledJob, shown: Trouble) -> list[str]:
    """None where the error is the job's own, which a failing model must not hide."""
    if job.broken or shown.state == "undelivered" or _OF_THE_JOB.search(shown.quote):
        return []
    return model_suspects(job, *job.models) if _OF_A_MODEL.search(shown.quote) else []
