"""Keeps secrets and terminal control codes out of everything that leaves the engine."""

import json
import re
import shlex
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar
from urllib.parse import quote, unquote

import msgspec

from notgreen.text.secret_shapes import Span, shaped_like_secrets

T = TypeVar("T")

MASK = "[redacted]"
_SHORTEST_SECRET = 6
# Local servers want no key, so people write these; they are also provider names and plain words.
_STAND_INS = frozenset(
    {"ollama", "ollama-local", "lmstudio", "lm-studio", "llama.cpp", "llamacpp", "placeholder"}
    | {"not-needed", "openai", "local", "secret", "password", "unused", "postgres", "custom"}
    | {"default", "disabled", "enabled", "required", "optional", "example", "changeme", "unknown"}
)
_SECRET_NAME = re.compile(
    r"(?i)(api_?keys?|(?<!session)[_.-]key|(access|secret|private|auth|encrypt|signing)key|token"
    r"|secret|password|passwd|passphrase|[_.-](pass|pwd|pat)|sshpass|credentials?|authorization"
    r"|cookie|key_base|key_pem|webhook|(webhook|heartbeat|ping|healthchecks?)_?url|apprise)(_?\d+)?$"
)
_NO_SECRET = re.compile(
    r"(~|\.\.?|/(etc|home|root|run|var|opt|srv|usr|mnt|tmp|data|app))/\S*|\$\{?\w+\}?"
)
"""A file or a variable that holds it."""
_PART = re.compile(r"(?=[\w-]*\d)(?=[\w-]*[A-Za-z])[\w-]{16,}")
_PUBLIC_NAME = re.compile(r"(?i)(user|name|db|database|host|image)$")
_LONGEST_WORD = 12
_MOST_TEXTS_KEPT = 4000
_LONGEST_TEXT_KEPT = 300
_ESCAPES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)")
CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def secrets_in(value: object, name: str = "") -> set[str]:
    """The strings in a parsed config that sit under a secret's name, or are shaped like one."""
    if isinstance(value, Mapping):
        inherited = name.lower().endswith("headers")
        found = {
            secret
            for key, item in value.items()
            for secret in secrets_in(item, "token" if inherited and _is_auth(key) else str(key))
        }
        # A password that is also the user's or the database's name would blank every mention of it.
        return found - {
            item
            for key, item in value.items()
            if isinstance(item, str) and _is_word(item) and _PUBLIC_NAME.search(str(key))
        }
    if isinstance(value, list | tuple):
        words = [item for item in value if isinstance(item, str)]
        as_a_command = _shaped(shlex.join(words)) if name in ("args", "argv", "command") else set()
        return as_a_command.union(*(secrets_in(item, name) for item in value))
    if not isinstance(value, str):
        return set()
    if _SECRET_NAME.search(name) and not _NO_SECRET.fullmatch(value):
        # A program may print one key of several, or only the end of an address.
        parts = _PART.findall(value) if re.search("[, ]|://", value) else []
        return {value, re.sub("^(Bearer|Basic|Token) ", "", value), *parts, *_shaped(value)}
    return _shaped(value)


def keys_among(arguments: Iterable[str]) -> set[str]:
    """Of a command that sends alerts: its addresses, and whatever is long and random."""
    words = (word for argument in arguments for word in re.split(r"[\s\"']", argument))
    keys = [word for word in words if re.search(r"://[^/]+/.", word) or _PART.fullmatch(word)]
    return secrets_in(keys, "token")


def _shaped(text: str) -> set[str]:
    """Only what could not be taken for a word where it turns up without its label."""
    found = (text[start:end] for start, end in shaped_like_secrets(text))
    return {form for each in found if not _is_word(each) for form in (each, unquote(each))}


def _is_word(text: str) -> bool:
    return len(text) <= _LONGEST_WORD and text.isalpha() and text.islower()


def _is_auth(header: object) -> bool:
    plain = ("accept", "content-type", "user-agent", "referer", "title", "version", "beta")
    return not str(header).lower().endswith(plain)


def _mask(secret: str) -> str:
    return MASK


class Redactor:
    """Masks the secrets that readers came across, and anything shaped like one."""

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self.secrets: list[str] = []
        self.shown_as: dict[str, str] = {}
        """Paths that go by another name."""
        self._made_safe: dict[str, str] = {}
        """Rows repeat the same few texts. It is emptied when there is a new secret."""
        self.learn(secrets)

    def learn(self, secrets: Iterable[str]) -> bool:
        """Returns whether any was new."""
        usable = {
            form
            for secret in map(str.strip, secrets)
            if len(secret) >= _SHORTEST_SECRET and secret.lower() not in _STAND_INS
            if secret not in MASK
            # As it is, as an address holds it, and as JSON does.
            for form in (secret, quote(secret, safe="", errors="replace"), json.dumps(secret)[1:-1])
        }
        if usable.issubset(self.secrets):
            return False
        self.secrets = sorted(usable.union(self.secrets), key=len, reverse=True)
        self._made_safe = {}
        return True

    def text(self, text: str) -> str:
        kept = self._made_safe
        if (safe := kept.get(text)) is None:
            safe = self._make_safe(text)
            if len(kept) >= _MOST_TEXTS_KEPT:
                kept.clear()
            if len(text) <= _LONGEST_TEXT_KEPT:
                kept[text] = safe
        return safe

    def _make_safe(self, text: str) -> str:
        if not text.isprintable():
            text = _ESCAPES.sub("", text).replace("\r\n", "\n").replace("\t", "    ")
            text = CONTROLS.sub("\ufffd", text)
        for path, shown in self.shown_as.items():
            text = text.replace(path, shown)
        return self.masked(text, _mask)

    def masked(self, text: str, mask: Callable[[str], str]) -> str:
        """With each secret replaced by what `mask` makes of it."""
        spans = list(shaped_like_secrets(text))
        for secret in self.secrets:
            if secret in text:
                alone = rf"\b{secret}\b" if _is_word(secret) else re.escape(secret)
                spans += [match.span() for match in re.finditer(alone, text)]
        if not spans:
            return text
        merged: list[Span] = []
        for start, end in sorted(spans):
            if merged and start < merged[-1][1]:
                start, earlier_end = merged.pop()
                end = max(end, earlier_end)
            merged.append((start, end))
        pieces, done = [], 0
        for start, end in merged:
            pieces += [text[done:start], mask(text[start:end])]
            done = end
        return "".join(pieces) + text[done:]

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
