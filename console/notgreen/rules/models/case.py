"""A configured model, with all that is known of it."""

from collections.abc import Iterator

from notgreen.readings.models import ConfiguredModel, Listing, Trial
from notgreen.rules.base import Moment, Trouble
from notgreen.rules.models.logins import login_troubles
from notgreen.rules.models.serving import Serving
from notgreen.rules.models.track_record import Record, how
from notgreen.text.wording import clock_time, duration

_PROOF_LASTS = 86400
_PAUSES = {
    "auth": "The provider refused the key of {}.",
    "auth_permanent": "The provider refused the login of {}.",
    "billing": "The provider refused {} for lack of credit.",
    "quota": "The provider refused {}, because its quota is spent.",
    "rate_limit": "The provider got too many requests from {}.",
}


class Case:
    """The first trouble is its server's verdict, or that of its last turn where none was asked."""

    def __init__(
        self,
        model: ConfiguredModel,
        listing: Listing | None,
        trial: Trial | None,
        key_restored_at: float,
        moment: Moment,
    ) -> None:
        self.model, self.listing, self.trial, self._now = model, listing, trial, moment.now
        self.serving = Serving(model, listing, trial, moment)
        self.record = Record(model, key_restored_at, moment)
        listed, *tried = self.serving.troubles()
        self.troubles = [
            self._with_last_turn(listed),
            *tried,
            *login_troubles(model, moment),
            *self.record.troubles(),
            *self._cooling(),
        ]

    def _with_last_turn(self, listed: Trouble) -> Trouble:
        if not self.model.turns or listed.state not in ("ok", "unprobed"):
            return listed
        last = self.model.turns[-1]
        when = clock_time(last.at, self._now)
        if last.failed:
            really = f"Its last turn failed at {when} with {how(last)}. {listed.really}"
            return Trouble(listed.state, really, quote=last.error)
        # A server of one's own may answer to any name, so there a turn proves too little.
        if listed.state == "unprobed" and not self.model.own_server:
            state = "ok" if last.at >= self._now - _PROOF_LASTS else "unprobed"
            return Trouble(state, f"It answered its last turn, at {when}.")
        return listed

    def _cooling(self) -> Iterator[Trouble]:
        if active := [each for each in self.model.cooldowns if each.until > self._now]:
            last = max(active, key=lambda each: each.until)
            users = " and ".join(each.user for each in active)
            other = f"Calls from {users} failed ({last.reason.replace('_', ' ')})."
            why = _PAUSES.get(last.reason, "").format(users) or other
            yield Trouble(
                "cooling-down",
                f"{why} It will be tried again in {duration(last.until - self._now)}.",
                "Fix the key, the credit or the rate limit. The pause ends by itself. Until then "
                "this provider is not called, not even as a fallback.",
            )
