import json

import pytest

from notgreen.toolkit.why.phrases import EXACT, Phrase


@pytest.mark.parametrize(
    ("asked", "text", "kind"),
    [
        ("garage door code", "The GARAGE   door\n  code is new.", "exact"),
        ("It is green.", "it is green, mostly", "exact"),
        ("wi fi key", "the wifi key", "exact"),
        ('don\'t say "hi" (c:\\x)', "Don’t say “hi” (C:\\x)", "exact"),
        ("café ÖL", "cafe\u0301 öl", "exact"),
        ("КОД гаража", "код Гаража", "exact"),
        ("车库密码", "我的车库密码是", "exact"),
        ("→", "a → b", "exact"),
        ("garage door code", "the **garage** door's code", "near"),
        ("garge door", "the garage door", "near"),
        ("changed the code of the garage", "garage door code changes", "near"),
        ("garage door code", "garage " + "and so on " * 30 + "door", None),
        ("the garage door code", "it is the code that we use", None),
        ("code 4711", "code 47110", None),
        ("nas", "a dynasty", None),
        ("interview", "internet", None),
        (".*", "anything", None),
    ],
)
def test_matching(asked, text, kind):
    phrase = Phrase(asked)
    match = phrase.first(text, 0)
    assert (match and ("exact" if match.closeness == EXACT else "near")) == kind
    if match:
        for escaped in (True, False):
            assert phrase.may_be_in(json.dumps(text, ensure_ascii=escaped).encode(), 0)


def test_a_long_line_without_spaces_still_has_an_excerpt():
    text = "我的" * 300 + "车库密码" + "是" * 300
    assert Phrase("车库密码").first(text, 0).excerpt(text) == "…车库密码…"


def test_the_closest_near_match_gives_its_line():
    text = "garage door\n" + "filler\n" * 20 + "the code of the garage's door\n"
    match = Phrase("garage door code").first(text, 0)
    assert (match.line(text), match.excerpt(text)) == (22, "the code of the garage's door")
