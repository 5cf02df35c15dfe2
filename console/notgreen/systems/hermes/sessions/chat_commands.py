"""Hermes can unpin and compress only from inside the chat, so the keys show what to type."""

from notgreen.model.fixes import Fix, Options, Preview, Refused, Result, Work
from notgreen.readings.scope import Scope

CHAT_COMMANDS = {"compact": "/compress", "unpin": "/new"}
_WHY_NOT = {
    "compact": "Hermes has no command that compresses a session: type /compress in that chat",
    "unpin": "Hermes has no command that clears a pin: type /new in that chat, "
    "which also discards the conversation",
}


class TypeInChat(Fix):
    def __init__(self, scope: Scope, fix: str) -> None:
        self.refusal = Refused(_WHY_NOT[fix], CHAT_COMMANDS[fix])

    def preview(self, options: Options) -> Preview:
        raise self.refusal

    def run(self, options: Options, work: Work) -> Result:
        raise self.refusal
