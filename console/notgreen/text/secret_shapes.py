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
_NO_WORD = r"(?=[^\s,]{0,200}\d|(?>[^\s,]{0,200}?[a-z][A-Z]){3})"
_ASSIGNED = rf"""\\?["']?(?:=|\ {{0,20}}[:=]\ {{0,20}}(?:(?=\\?["'])|{_NO_WORD}))"""
_LONG_AND_RANDOM = r"""(?=["']?[\w+/.-]{0,99}?(?=[A-Za-z]{0,99}\d)(?=\d{0,99}[A-Za-z])[^\W_]{10})"""
_NO_ANSWER = r"(?!(?i:yes|no|true|false|null|none)\b)"

_RULES = [
    # Keys whose makers gave them a start of their own.
    _Rule(
        r"[spr]k[-_]|gh[pousr]_|github_pat|glpat-|xox|xapp-|xai-|pplx-|tvly-|nvapi-|hf_|syt_|npm_"
        r"|aiza|ya29|tk_",
        r"""\b(?P<secret>(?:[spr]k-|[sr]k_live_|gsk_|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|xapp-
            |xai-|pplx-|tvly-|nvapi-|hf_|syt_|npm_|tk_|AIza|ya29\.)
            (?=[\w-]{0,200}?(?:[A-Z]|[a-z0-9]{16}))[\w-]{16,})""",
    ),
    _Rule("akia", r"\b(?P<secret>AKIA[0-9A-Z]{16})\b"),
    _Rule("eyj", r"\b(?P<secret>eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,})"),
    _Rule(":aa|/bot", r"(?P<secret>(?<!\d)\d{8,10}:AA[\w-]{30,}|(?<=/bot)\d{5,}:[\w-]{8,})"),
    _Rule("private key", r"(?P<secret>-----BEGIN[ A-Z]*PRIVATE\ KEY-----[^-]*)"),
    # Variables, fields and flags, by their names.
    _Rule("pass|pwd", rf"{_PASSWORD}(?:{_ASSIGNED}|\ +=\ +){_NO_ANSWER}{_value(3)}"),
    _Rule("pass=|pw=", rf"(?:\bPASS|(?<![^\W_])(?i:pw))=(?!\d+\b){_NO_ANSWER}{_value(3)}"),
    _Rule(
        "(pass|pat|auth|key|jwt)=",
        r"(?<!(?i:session))(?<!(?i:session)[_\ -])(?:(?<![^\W_])(?i:pass|pat|auth|key|jwt)|Key)="
        + _NO_PATH
        + _LONG_AND_RANDOM
        + _value(10),
    ),
    _Rule("</", r"<(?i:password|token|secret|api_?key)>(?P<secret>[^<\[\n]{3,500})</"),
    _Rule("key|token|secret|credential", _KEY + _ASSIGNED + _NO_PATH + _value(6)),
    _Rule(
        "--",
        r"""(?<![\w-])--(?!no-|session-|ask-)[\w-]{0,20}?(?<=-)
            (?i:key|apikey|token|secret|password|passwd|passphrase|pass|auth)(?:=|\ +)(?!-)"""
        + _NO_PATH
        + _NO_PROSE
        + _value(5),
    ),
    _Rule(" -password ", r"\ -password\ (?!-)" + _NO_PROSE + _value(3)),
    _Rule(
        "echo|printf",
        r"\b(?:echo|printf)\ (?:-n\ |'%s'\ )?(?=[^|\n]{1,200}\|\ ?(?:sudo\ -S|chpasswd"
        r"|[^|;\n]{0,200}--pass(?:word-stdin|phrase-fd)))" + _value(3),
    ),
    # Headers, and errors that repeat what they were given.
    _Rule("bearer", r"""\b(?i:bearer)\ +(?=[^\s"']{0,200}(?:[\d=_A-Z-]|\.\w))""" + _value(6)),
    _Rule(
        "authorization",
        r"""(?i:authorization\\?["']?:\ *\\?["']?(?:basic|token|bot|key|apikey)\ +)""" + _value(6),
    ),
    _Rule("x-|-token", r"\b(?i:x-[\w-]{0,30}(?:key|token|secret)|private-token):\ *" + _value(8)),
    _Rule(
        "-h|--header",
        r"""(?:-H|--header)[\ =]?["']?[\w-]{0,40}?(?i:auth|key|token|secret|signature)[\w-]{0,20}
            :\ *(?![A-Za-z]+\ )"""
        + _value(6),
    ),
    _Rule(
        """(key|token|authorization)['"], """,
        r"""\(b?["'](?i:authorization|[\w-]{1,30}-(?:key|token))["'],\ b?(?=["'])""" + _value(6),
    ),
    _Rule("password ['\"]", rf"""\b(?i:password)\ (?=["']){_NO_WORD}{_value(3)}"""),
    _Rule("cookie:", r"""\b(?i:cookie):\ *(?P<secret>[\w.-]+=[^\n"']+)"""),
    _Rule(
        "key|token|password|authorization",
        rf"""\b(?i:api\ key|token|password|authorization:)(?:\ provided|\ is)?:?\ ["'`]?
            {_NO_PATH}{_RANDOM}(?P<secret>[\w+/=-]{{16,}})""",
    ),
    # Addresses.
    _Rule("://", r"://[^/\s:@]{0,100}:(?![\[$<])(?P<secret>[^/\s\"']{1,200})@"),
    _Rule("://", r"://[\w.%-]{1,100}:(?![\[$<{%]|\d+/)(?P<secret>[^@\s\"']{1,200})@"),
    _Rule("://", rf"://{_RANDOM}(?P<secret>[\w-]{{16,200}})@"),
    _Rule("[?&-](key|sig|auth)", r"(?i:[?&](?:key|sig|auth)|[?&-]signature)=" + _value(6)),
    # Whatever the service calls it, so long and random a part of an address is its key.
    _Rule("://", rf"[?&][\w.-]{{1,30}}=(?=[^\W_]{{24}}){_RANDOM}(?P<secret>[\w.-]+)"),
    _Rule(
        "://",
        r"""://[^\s"']{1,300}?/(?=[^\W_]{20})(?=[^\W_]{0,99}\d)
            (?=(?>[^\W_]{0,99}?[a-z0-9][A-Z]){3})(?P<secret>[\w-]+)""",
    ),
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
    r"curl|ntfy": r"""(?:-[a-zA-Z]{0,6}[uUE]\ ?|--(?:proxy-)?user[ =])["']?[^\s:"']{0,100}:""",
    r"curl": r"""(?:(?:-b|--cookie)\ (?=\S+=)|(?:-u|--user)\ (?=[\w-]{10,}:(?:\s|$)))""",
    r"http|https|xh": r"""-a\ ["']?[^\s:"']{1,100}:""",
    r"mysql\w*|mariadb[\w-]*|7z[ar]?|rar": "-p",
    r"sshpass|ncftp\w*|mongo\w*|(?:docker|podman)\ login": r"-p\ ?",
    r"(?:redis|valkey)-cli": r"-a\ ",
    r"(?:un)?zip|mosquitto_\w+|ipmitool|sqlcmd|bcp": r"-P\ ?",
    r"ldap\w+": r"-w\ ?",
    r"smbclient": r"""(?:-U\ ?|--user[ =])["']?[^\s%]{1,100}%""",
    r"lftp": r"""-u\ ?["']?[^\s,]{1,100},""",
    r"snmp\w+": r"-[cAX]\ ",
    r"sendemail|sendEmail": r"-xp\ ",
    r"sqlplus|expdp|impdp": r"\w{1,100}/",
    r"htpasswd": r"-\w{0,5}b\w{0,5}\ \S+\ \S+\ ",
    r"openssl": r"(?:-k\ |pass:)",
}
_RULES += [
    _Rule(
        programs.replace("\\ ", " ").lower(),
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
