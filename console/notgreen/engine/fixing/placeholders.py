"""Lets a person edit a text that holds secrets without seeing them, or losing them."""

import re

from notgreen.model.fixes import Refused
from notgreen.text.redaction import CONTROLS, Redactor

_TOKEN = re.compile(r"\[\*\d+\**\]")


class Placeholders:
    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._hidden: dict[str, str] = {}

    def cover(self, text: str) -> str:
        """Each secret becomes a token of about its length, so that a gauge stays true."""
        text = _TOKEN.sub(lambda match: self._token(match[0]), text)
        text = self._redactor.masked(text, self._token)
        return CONTROLS.sub(
            lambda match: match[0] if match[0] == "\r" else self._token(match[0]), text
        )

    def knows(self, text: str) -> bool:
        return self._hidden.keys() >= set(_TOKEN.findall(text))

    def uncover(self, text: str) -> str:
        if not self.knows(text):
            raise Refused("a token such as [*1***] stands for a secret: keep it whole or drop it")
        return _TOKEN.sub(lambda match: self._hidden[match[0]], text)

    def _token(self, secret: str) -> str:
        for token, hidden in self._hidden.items():
            if hidden == secret:
                return token
        token = f"[*{len(self._hidden) + 1}".ljust(len(secret) - 1, "*") + "]"
        self._hidden[token] = secret
        return token
