"""What a restart says of a config that is invalid, or that could not be checked."""

import shlex

from notgreen.model.fixes import Refused
from notgreen.readings.setup import Rejection

NOT_ASKED = "The gateway, if its config is invalid. {program} could not be asked: {why}"


def refusal(why: str, rejection: Rejection, row_id: str) -> Refused:
    words = f" ({rejection.error})" if rejection.error else ""
    reason = f"{why.removesuffix('.')}{words}. Nothing was changed. Correct or revert it first."
    return Refused(reason, shlex.join(["notgreen", "fix", row_id, "revert"]))
