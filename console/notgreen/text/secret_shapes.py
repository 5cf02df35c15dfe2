"""Finds what is shaped like a secret in commands, addresses, headers and errors."""

import re
from collections.abc import Iterator
from functools import cached_property

Span = tuple[int, int]


def _value(shortest: int) -> str:
    """To its closing quote, or else to the end of its word. `$NAME` and a mask are no secrets."""
    return rf"""
        (?P<quote>\\?["'])? (?![$<\[`…]|\*{{3}})
        (?P<secret>(?(quote)
            (?:(?!(?P=quote))[^\n]){{{shortest},500}}
          | (?:[^\s"'&,;\\]|[&,;](?![\w.-]+=|[\s&"']|$)){{{shortest},}} ))"""


class _Rule:
    def __init__(self, hint: str, pattern: str) -> None:
        """`hint` is in the lower case of every match. Looking for it is far cheaper."""
        self.hint = re.compile(hint)
        self._pattern = pattern

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """Compiled late: together they would slow every start."""
        return re.compile(self._pattern, re.VERBOSE)


_RANDOM = r"(?=[\w+/=.-]{0,200}\d)(?=[\w+/=.-]{0,200}[A-Za-z])"
"""Letters and digits together, which words and numbers are not."""
_NO_PATH = r"""(?!["']?(?:~|\.{1,2})?/[\w.-]+/)"""
_NO_PROSE = r"(?!(?:option|flag|argument|required|requires|instead|must|was|and|for|not|with)\b)"
_PASSWORD = r"(?i:password|passwd|passphrase|(?<=[_?&,;.-])pass|(?<=[_?&;])pwd|sshpass)"
_KEY = r"""(?:(?i:(?:api|access|secret|private|auth|license)[_-]?key|token|secret|credentials?)
    |(?<=[A-Z]_)(?<!SESSION_)KEY)"""
_ASSIGNED = r"""\\?["']?(?:=|:\ ?(?=\\?["']|[^\s,]{0,200}\d))"""

_RULES = [
    # Keys whose makers gave them a start of their own.
    _Rule(
        r"[spr]k[-_]|gh[pousr]_|github_pat|glpat-|xox|xapp-|xai-|pplx-|tvly-|nvapi-|hf_|syt_|npm_"
        r"|aiza|ya29",
        r"""\b(?P<secret>(?:[spr]k-|[sr]k_live_|gsk_|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|xapp-
            |xai-|pplx-|tvly-|nvapi-|hf_|syt_|npm_|AIza|ya29\.)
            (?=[\w-]{0,200}?(?:[A-Z]|[a-z0-9]{16}))[\w-]{16,})""",
    ),
    _Rule("akia", r"\b(?P<secret>AKIA[0-9A-Z]{16})\b"),
    _Rule("eyj", r"\b(?P<secret>eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,})"),
    _Rule(":aa|/bot", r"(?P<secret>(?<!\d)\d{8,10}:AA[\w-]{30,}|(?<=/bot)\d{5,}:[\w-]{8,})"),
    _Rule("private key", r"(?P<secret>-----BEGIN[ A-Z]*PRIVATE\ KEY-----[^-]*)"),
    # Variables, fields and flags, by their names.
    _Rule(
        "pass|pwd", _PASSWORD + _ASSIGNED + r"(?!(?i:yes|no|true|false|null|none)\b)" + _value(3)
    ),
    _Rule("key|token|secret|credential", _KEY + _ASSIGNED + _NO_PATH + _value(6)),
    _Rule(
        "--",
        r"""(?<![\w-])--(?!no-|session-|ask-)[\w-]{0,20}?(?<=-)
            (?i:key|apikey|token|secret|password|passwd|passphrase|pass|auth)(?:=|\ +)(?!-)"""
        + _NO_PATH
        + _NO_PROSE
        + _value(5),
    ),
    # Headers, and errors that repeat what they were given.
    _Rule("bearer", r"""\b(?i:bearer)\ +(?=[^\s"']{0,200}(?:[\d=_A-Z-]|\.\w))""" + _value(6)),
    _Rule(
        "authorization",
        r"""(?i:authorization\\?["']?:\ *\\?["']?(?:basic|token|bot|key|apikey)\ +)""" + _value(6),
    ),
    _Rule("x-|-token", r"\b(?i:x-[\w-]{0,30}(?:key|token|secret)|private-token):\ *" + _value(8)),
    _Rule("cookie:", r"""\b(?i:cookie):\ *(?P<secret>[\w.-]+=[^\n"']+)"""),
    _Rule(
        "key|token|password|authorization",
        rf"""\b(?i:api\ key|token|password|authorization:)(?:\ provided|\ is)?:?\ ["'`]?
            {_NO_PATH}{_RANDOM}(?P<secret>[\w+/=-]{{16,}})""",
    ),
    # Addresses.
    _Rule("://", r"://[^/\s:@]{0,100}:(?![\[$<])(?P<secret>[^/\s\"']{1,200})@"),
    _Rule("://", rf"://{_RANDOM}(?P<secret>[\w-]{{16,200}})@"),
    _Rule("[?&](key|sig|auth)", r"[?&](?i:key|sig|signature|auth)=" + _value(6)),
    _Rule(
        "://",
        rf"""(?:/(?:ping|push|heartbeat|hooks?|webhooks?)|hooks\.slack\.com/\w+|hc-ping\.com
            |cronitor\.link/p|nosnch\.in)/{_RANDOM}(?=[\w/-]{{0,100}}?[A-Za-z0-9]{{10}})
            (?P<secret>[\w/-]{{10,}})""",
    ),
    _Rule("://", r"(?:\b(?:tgram|discord|slack|pover|gotifys?)://|://ntfy\.sh/)" + _value(6)),
]
_FLAGS_OF = {
    # A short flag means a password only to some programs: to most, -p is a port.
    r"curl": r"""(?:-[a-zA-Z]{0,6}[uU]\ ?|--(?:proxy-)?user[ =])["']?[^\s:"']{0,100}:""",
    r"mysql\w*|mariadb[\w-]*|7z[ar]?|rar": "-p",
    r"sshpass|mongo\w*|(?:docker|podman)\ login": r"-p\ ?",
    r"(?:redis|valkey)-cli": r"-a\ ",
    r"(?:un)?zip|mosquitto_\w+|ipmitool": r"-P\ ?",
    r"ldap\w+": r"-w\ ?",
    r"smbclient": r"""(?:-U\ ?|--user[ =])["']?[^\s%]{1,100}%""",
    r"lftp": r"""-u\ ?["']?[^\s,]{1,100},""",
    r"openssl": r"(?:-k\ |pass:)",
}
_RULES += [
    _Rule(
        programs.replace("\\ ", " "),
        rf"\b(?:{programs})(?=\s)(?>(?:(?!&&)[^|;\n]){{0,600}}?\s{flag})" + _value(1),
    )
    for programs, flag in _FLAGS_OF.items()
]
_ANY_HINT = re.compile("|".join(dict.fromkeys(rule.hint.pattern for rule in _RULES)))


def shaped_like_secrets(text: str) -> Iterator[Span]:
    """Where they are. They may overlap."""
    lower = text.lower()
    if _ANY_HINT.search(lower):
        for rule in _RULES:
            if rule.hint.search(lower):
                yield from (match.span("secret") for match in rule.pattern.finditer(text))
