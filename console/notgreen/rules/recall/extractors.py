"""An extractor that cannot say no fills the store, and then the prompt, with small talk."""

from notgreen.model.evidence import Evidence
from notgreen.model.findings import Finding
from notgreen.readings.recall import Decisions, Extractor
from notgreen.rules.base import Moment, Trouble
from notgreen.rules.recall.traces import recorded_ago
from notgreen.text.wording import count

_FAILURES_IN_A_ROW = 3
_LET_IT_REFUSE = (
    "Give it a way to say that something is worth nothing, such as a least score or a label for "
    "small talk."
)


def judge_extractor(extractor: Extractor, moment: Moment) -> Finding:
    decisions = extractor.decisions
    shown = _trouble(decisions)
    return extractor.finding(
        shown.state,
        says=count(decisions.kept + decisions.rejected + decisions.failed, "decision"),
        really=shown.really + recorded_ago(decisions.at, moment),
        facts={"kept": decisions.kept, "rejected": decisions.rejected, "failed": decisions.failed},
        evidence=Evidence(
            says_from=extractor.origin,
            really_from="its recent decisions",
            remedy=shown.remedy,
            command=extractor.command,
        ),
    )


def _trouble(decisions: Decisions) -> Trouble:
    made = decisions.kept + decisions.rejected
    if decisions.failing >= _FAILURES_IN_A_ROW:
        really = f"The extractor failed on its last {decisions.failing:,} candidates."
        return Trouble("not-capturing", really, "Its Write view shows each error.")
    if decisions.keeps_everything:
        really = f"The extractor never rejects anything. It kept {made:,} of {made:,} candidates."
        return Trouble("keeps-everything", really, _LET_IT_REFUSE)
    if made >= decisions.enough and not decisions.kept:
        really = f"The extractor kept none of its last {count(made, 'candidate')}."
        return Trouble("keeps-nothing", really, "Its Write view shows what stopped each one.")
    if decisions.always_has_a_winner:
        really = f"Only the gates reject anything. All {decisions.labelled:,} labelled were kept."
        return Trouble("always-labels", really, _LET_IT_REFUSE)
    really = f"The extractor kept {decisions.kept:,} of {count(made, 'candidate')}."
    if decisions.failed:
        really += f" It failed on {decisions.failed:,} more."
    if decisions.kept and decisions.rejected:
        return Trouble("ok", really)
    return Trouble("unused", f"{really} It takes {decisions.enough:,} to judge it.")
