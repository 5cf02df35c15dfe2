"""What is the matter with a model, by the turns that really ran on it."""

from collections.abc import Iterable, Iterator
from itertools import takewhile

from notgreen.readings.model_turns import ModelTurn
from notgreen.readings.models import ConfiguredModel
from notgreen.rules.base import Moment, Trouble
from notgreen.text.wording import clock_time, count


class Record:
    """A model's turns since it last worked."""

    def __init__(self, model: ConfiguredModel, key_restored_at: float, moment: Moment) -> None:
        self._model, self._moment = model, moment
        self.failures = list(takewhile(lambda turn: turn.failed, reversed(model.turns)))[::-1]
        self.refusals: list[ModelTurn] = []
        for turn in self.failures:
            self.refusals = [] if turn.accepted else self.refusals
            # A 403 may be about this model alone.
            if turn.refused and (turn.at > key_restored_at or turn.status == 403):
                self.refusals.append(turn)
        self.failures = [t for t in self.failures if not t.refused or t.at > key_restored_at]

    def troubles(self) -> Iterator[Trouble]:
        now, limits = self._moment.now, self._moment.config.models
        is_erroring = len(self.failures) >= limits.failed_turns
        if self.refusals and self.refusals[-1].at >= now - limits.errors_within:
            yield self._refused()
        elif is_erroring and self.failures[-1].at >= now - limits.erroring_for:
            yield self._erroring()

    def _refused(self) -> Trouble:
        first, subject, login = self.refusals[0], self._model.subject, self._model.login
        when = clock_time(first.at, self._moment.now)
        status = f" (HTTP {first.status})" if first.status else ""
        if first.status == 402 or any(word in first.error for word in ("billing", "credit")):
            really = f"The account is out of credit. Calls have failed since {when}{status}."
            remedy = "Add credit to the account, or choose a model of another provider."
        else:
            really = f"The provider has refused the key for {subject} since {when}{status}."
            really += f" Its stored login is {login.name}." if login else ""
            remedy = (
                "Replace the key or log in again, and check that the account may use this model."
            )
        remedy += " This clears with the next turn that works."
        return Trouble("refused", really, remedy, quote=first.error)

    def _erroring(self) -> Trouble:
        last, turns = self.failures[-1], count(len(self.failures), "turn")
        when = clock_time(self.failures[0].at, self._moment.now)
        really = f"The last {turns} failed, the latest with {how(last)}. This began at {when}."
        if last.status == 429:
            remedy = "The account has hit a rate limit. Wait, raise the limit, or add a fallback."
        elif last.accepted and not last.error:
            remedy = "It may spend all its tokens on reasoning. Allow more, or change the model."
        elif last.status and last.status < 500:
            remedy = "The provider rejects the request itself. Check the model's name and options."
        else:
            remedy = "Read the server's log or the provider's status page, or add a fallback."
        return Trouble("erroring", really, remedy, quote=last.error)


def how(turn: ModelTurn) -> str:
    if not turn.failed:
        return "answered"
    if turn.status:
        return f"HTTP {turn.status}"
    return "an error from the provider" if turn.error or not turn.accepted else "an empty answer"


def keys_restored(models: Iterable[ConfiguredModel]) -> dict[str, float]:
    """By account, when a model that had been refused worked again. That speaks for its siblings."""
    restored: dict[str, float] = {}
    for model in models:
        was_refused = False
        for turn in model.turns:
            if was_refused and not turn.failed:
                restored[model.account] = max(turn.at, restored.get(model.account, 0))
            was_refused = turn.refused or (was_refused and turn.failed)
    return restored


def without_stand_in(model: ConfiguredModel) -> list[str]:
    """Of the agents whose primary it is, those that no fallback answers for."""
    stopped = {each.agent for each in model.takeovers if not each.goes_on}
    return [name for name in model.primary_for if name in stopped or name not in model.fallbacks]


def falling_back(model: ConfiguredModel, is_failing: bool) -> Iterator[Trouble]:
    """Of a model that fails, it says that its agents are still being answered."""
    if is_failing:
        shown = [each for each in model.takeovers if each.goes_on]
    else:
        shown = [each for each in model.takeovers if 2 * each.by_fallbacks > each.answered]
    if shown:
        first = shown[0]
        errors = [turn.error for turn in model.turns if turn.failed]
        yield Trouble(
            "falling-back",
            f"A fallback has taken over. {first.fallback} answered {first.by_fallbacks:,} of "
            f"{first.agent}'s {count(first.answered, 'turn')} in the last day.",
            "The fallback may cost more or answer worse. Find out why this model fails, or make "
            f"the fallback the first choice in {model.origin}.",
            quote=errors[-1] if errors else "",
        )
