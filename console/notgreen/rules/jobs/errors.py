"""What a job's error comes to, in our words. Its own text may be private, so that is the quote."""

import re

from notgreen.readings.jobs import ScheduledJob

_OF_A_MODEL = re.compile(
    r"(?i)\b(40[0-4]|429|5\d\d|llm|models?|provider|api key|o?auth\w*|log ?in|sign in|billing"
    r"|credits?|quota|rate.?limit\w*|overloaded|connection error|empty response)\b|FailoverError"
    r"|generate a response"
)
_OF_DELIVERY = r"deliver|sendMessage|channel is required|un(known|supported) channel"
_INTERRUPTED = r"interrupted|restart|shut ?down"
_OF_THE_JOB = re.compile(rf"(?i){_OF_DELIVERY}|channel|\bscript\b|not allowed")
_STATUS = re.compile(r"(?i)(?:^|: |\(|\b(?:HTTP|status|code):? )([45]\d\d)\b(?![.,]\d| ?m?s\b)")
_EXIT = re.compile(r"(?i)\bexit(?:ed)?(?: with)? (?:code|status) (-?\d+)")
_OF_MODELS = {
    r"empty response|no response|generate a response": "its model gave no answer",
    r"rate.?limit": "its model's provider is limiting requests",
    r"billing|credits?\b|quota": "its model's account has run out of credit",
    r"api key|\bo?auth|log ?in|sign in": "its model's provider refused the key or login",
    r"context (overflow|length|window)": "its prompt is too long for the model",
    r"rejected the request": "the model server rejected the request",
    r"overloaded|unavailable|internal error": "the model server has an error of its own",
    r"connection error|ECONNREFUSED|fetch failed": "the model server could not be reached",
}
_OF_ANY_JOB = {
    r"timed? ?out": "it ran out of time",
    _INTERRUPTED: "the run was interrupted",
}


def is_of_delivery(job: ScheduledJob, error: str) -> bool:
    return not job.model_failed and bool(re.search(_OF_DELIVERY, error, re.I))


def was_interrupted(error: str) -> bool:
    return bool(re.search(_INTERRUPTED, error, re.I))


def is_of_its_model(job: ScheduledJob, error: str) -> bool:
    """Not where the error is the job's own, which a failing model must not hide."""
    if job.model_failed:
        return True
    return bool(job.models and _OF_A_MODEL.search(error) and not _OF_THE_JOB.search(error))


def gist(job: ScheduledJob, error: str) -> str:
    """Empty for an error of a kind that we do not know."""
    of_model = is_of_its_model(job, error)
    if exited := _EXIT.search(error):
        return f"its command exited with status {exited[1]}"
    if job.channel and is_of_delivery(job, error):
        return f"its result could not be sent to {job.channel}"
    if status := _STATUS.search(error):
        return f"HTTP {status[1]} from {'the model' if of_model else 'a'} server"
    kinds = _OF_MODELS | _OF_ANY_JOB if of_model else _OF_ANY_JOB
    known = (words for pattern, words in kinds.items() if re.search(pattern, error, re.I))
    return next(known, "the call to its model failed" if of_model else "")
