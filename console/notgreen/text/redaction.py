"""Keeps secrets and terminal control codes out of everything that leaves the engine."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

import msgspec

T = TypeVar("T")

MASK = "[redacted]"
_SHORTEST_SECRET = 6
# Local servers want no key, so people write these; they are also provider names and plain words.
_STAND_INS = frozenset(
    {"ollama", "ollama-local", "lmstudio", "lm-studio", "llama.cpp", "llamacpp", "placeholder"}
    | {"not-needed", "openai", "local", "secret", "password", "unused", "postgres", "custom"}
)
_SECRET_NAME = re.compile(
    r"(?i)(api_?key|[_.-]key|token|secret|password|passwd|credentials?|authorization"
    r"|webhook|webhook_url|apprise|heartbeat_url)$"
)
_SHAPES = re.compile(
    r"""(?x)
      \b(?:sk|pk|rk)-[\w-]{16,}
    | \b(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|hf_|syt_|AIza)[\w-]{16,}
    | \bAKIA[0-9A-Z]{16}\b
    | \beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}
    | (?<!\d)\d{8,10}:AA[\w-]{30,}
    | -----BEGIN[ A-Z]*PRIVATE\ KEY-----[^-]*
    """
)
_LABELLED = re.compile(
    r"""(?xi)
    (?P<label>
        \b(?:bearer|authorization:\ *basic)\ +(?=[^\s"']*[\d=_.-])
      | (?:api[_-]?key|token|secret|password|passwd|[?&]key)\\?["']?
        (?:=|:\ ?(?=\\?["']|\S*\d))\\?["']?
      | --[\w-]{0,20}(?:api-key|token|secret|password)\ +(?!-)
    )
    (?![$<\[])[^\s"'&,;\\]{6,}
    """
)
_URL_PASSWORD = re.compile(r"(?P<label>://[^/\s:@]{0,100}:)(?!\[)[^/\s@]{1,200}(?=@)")
# One of these is in every match above. Looking for them is far cheaper than the patterns.
_HINTS = re.compile(
    r"[spr]k-|gh[pousr]_|github_pat|glpat-|xox|hf_|syt_|aiza|akia|eyj|:aa|private key"
    r"|bearer|authoriz|key[\\\"'=: ]|token[\\\"'=: ]|secret|passw|://"
)
_ESCAPES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)")
CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def secrets_in(value: object, name: str = "") -> set[str]:
    """The strings in a parsed config that sit under a secret's name."""
    if isinstance(value, Mapping):
        inherited = name.lower() == "headers"
        return {
            secret
            for key, item in value.items()
            for secret in secrets_in(item, "token" if inherited and _is_auth(key) else str(key))
        }
    if isinstance(value, list | tuple):
        return {secret for item in value for secret in secrets_in(item, name)}
    if isinstance(value, str) and _SECRET_NAME.search(name):
        return {value, value.removeprefix("Bearer ")}
    return set()


def _is_auth(header: object) -> bool:
    return str(header).lower() not in ("accept", "content-type", "user-agent", "http-referer")


def _mask(secret: str) -> str:
    return MASK


class Redactor:
    """Masks the secrets that readers came across, and anything shaped like one."""

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self.secrets: list[str] = []
        self.learn(secrets)

    def learn(self, secrets: Iterable[str]) -> bool:
        """Returns whether any was new."""
        usable = {
            secret
            for secret in map(str.strip, secrets)
            if len(secret) >= _SHORTEST_SECRET and secret.lower() not in _STAND_INS
        }
        if usable.issubset(self.secrets):
            return False
        self.secrets = sorted(usable.union(self.secrets), key=len, reverse=True)
        return True

    def text(self, text: str) -> str:
        if not text.isprintable():
            text = _ESCAPES.sub("", text).replace("\r\n", "\n").replace("\t", "    ")
            text = CONTROLS.sub("\ufffd", text)
        return self.masked(text, _mask)

    def masked(self, text: str, mask: Callable[[str], str]) -> str:
        """With each secret replaced by what `mask` makes of it."""

        def after_label(match: re.Match[str]) -> str:
            return match["label"] + mask(match[0][len(match["label"]) :])

        for secret in self.secrets:
            if secret in text:
                text = text.replace(secret, mask(secret))
        if _HINTS.search(text.lower()):
            text = _SHAPES.sub(lambda match: mask(match[0]), text)
            text = _URL_PASSWORD.sub(after_label, _LABELLED.sub(after_label, text))
        return text

    def clean(self, value: T) -> T:
        """A copy of structs, lists and dicts with every string made safe."""
        cleaned: T = self._walk(value)
        return cleaned

    def _walk(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, list | tuple):
            return type(value)(map(self._walk, value))
        if isinstance(value, dict):
            return {self._walk(key): self._walk(item) for key, item in value.items()}
        if isinstance(value, msgspec.Struct):
            fields = value.__struct_fields__
            return type(value)(**{name: self._walk(getattr(value, name)) for name in fields})
        return value
