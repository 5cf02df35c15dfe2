import pytest

from notgreen.config import reference
from notgreen.config.keys import ACTIONS, keymap
from notgreen.config.loading import ConfigError, load_config


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("read_onyl = true", "read_onyl: unknown key; did you mean read_only?"),
        ("[refresh]\npol = 5", "refresh.pol: unknown key; did you mean poll?"),
        ('[refresh]\npoll = "soon"', 'refresh.poll: Expected a time such as "90s"'),
        ("[refresh]\npoll = nan", "refresh.poll: Expected a time"),
        ("[refresh]\npoll = 0", "refresh: poll and deadline must be at least"),
        ('read_only = "yes"', "read_only: Expected `bool`"),
        ('[[ignore]]\nid = "x"', "ignore[0].reason: this key is required"),
        ('[ignore]\nid = "x"', "write [[ignore]] with double brackets"),
        ('[[home]]\npath = "/a/x"\n[[home]]\npath = "/b/x"', "two homes are called 'x'"),
        ("a = = 1", "line 1"),
        ("a = " + "[" * 5000, "nested too deeply"),
        (b"# caf\xe9\n", "line 1 is not UTF-8"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_config_names_its_file_and_key(home, text, message):
    path = home.configure(text)
    with pytest.raises(ConfigError) as refused:
        load_config(path, required=False)
    assert str(refused.value).startswith(f"{path}: ")
    assert message in str(refused.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_config_saved_on_windows_reads_the_same(home, encoding):
    text = '[refresh]\r\npoll = "2m"\r\n[[ignore]]\r\nid = "jobs/夜"\r\nreason = "é"\r\n'
    config = load_config(home.configure(text.encode(encoding)), required=True)
    assert (config.refresh.poll, config.ignore[0].id) == (120, "jobs/夜")


def test_no_default_key_is_taken_twice():
    assert {action: ",".join(keys) for action, keys in keymap({}).items()} == {
        action: keys for action, (keys, _) in ACTIONS.items()
    }


def test_every_key_has_a_meaning_that_lists_its_choices():
    keys = {(table.heading, key.name): key for table in reference.tables() for key in table.keys}
    assert not [name for name, key in keys.items() if not key.meaning.endswith((".", '"'))]
    assert keys["[console]", "theme"].meaning.endswith('"auto", "dark", "light" or "ansi".')
    assert keys["[[alert]]", "verdicts"].meaning.endswith('"fail", "unknown" or "warn".')


def test_only_a_config_that_was_asked_for_must_exist(home):
    assert not load_config(home / "none.toml", required=False).read_only
    with pytest.raises(ConfigError, match="No such file"):
        load_config(home / "none.toml", required=True)
