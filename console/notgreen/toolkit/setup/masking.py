"""Finds the secrets in a config's text, which may be too broken to parse."""

import re
from collections.abc import Callable, Iterable

from notgreen.text.redaction import Redactor

_NAMED = re.compile(
    r"""(?xi)
    (?: (?:key|token|secret|password|passwd|credentials?|authorization|cookie|webhook(?:_?url)?)
        (?:["']?[ \t]*[:=]|["'](?=[ \t]+["']))[ \t]*
      | --[\w-]*(?:key|token|secret|password)["']?[\s,]+(?:-[ ]+)?
    )
    (?P<quote>["'])?
    (?P<secret>(?(quote)(?:(?!(?P=quote))[^\\\n]|\\.)+|[^\s,"'{}\[\]\#]+))
    """
)
_OPAQUE = re.compile(r"(?<![\w/.<-])(?=[\w+=-]*\d)(?=[\w+=-]*[A-Za-z0-9]{20})[\w+=-]+")
"""A long run of letters and digits, under whatever name."""
_NO_SECRET = re.compile(r"\$\{?\w+\}?|true|false|null|[|>]-?")


def masked(text: str, known: Iterable[str], mask: Callable[[str], str]) -> str:
    """`mask` must return something that begins with < or [, and is not masked again."""

    def after_name(match: re.Match[str]) -> str:
        secret = match["secret"]
        is_plain = secret[0] in "<[" or _NO_SECRET.fullmatch(secret)
        return match[0] if is_plain else match[0].removesuffix(secret) + mask(secret)

    text = _NAMED.sub(after_name, text)
    return _OPAQUE.sub(lambda match: mask(match[0]), Redactor(known).masked(text, mask))


def named_secrets(text: str) -> set[str]:
    found = (match["secret"] for match in _NAMED.finditer(text))
    return {secret for secret in found if not _NO_SECRET.fullmatch(secret)}
