"""The store that carries a value from one read to the next."""

import resource
import stat

import pytest
from msgspec import Struct
from msgspec.structs import replace

from notgreen.access import tracking
from notgreen.access.remembered import Remembered
from tests.support.in_process import scope_of


class Place(Struct):
    offset: int
    note: str = ""


def store(scope, name="log"):
    return Remembered(scope, "places", name, Place)


def test_a_value_comes_back_from_a_private_file_that_is_not_watched(home):
    scope = scope_of(home)
    assert store(scope).recall() is None
    assert store(scope).keep(Place(7)) == ""
    assert store(scope).recall() == Place(7)
    path = store(scope).path
    assert [stat.S_IMODE(each.stat().st_mode) for each in (path, path.parent)] == [0o600, 0o700]
    assert str(path) not in tracking.stamps


def test_each_home_and_each_name_has_its_own(home):
    scope = scope_of(home)
    store(scope).keep(Place(7))
    assert store(scope, "other").recall() is None
    assert store(replace(scope, home=home / "copy")).recall() is None


def test_judging_the_past_neither_recalls_nor_keeps(home):
    scope = scope_of(home)
    store(scope).keep(Place(7))
    past = store(replace(scope, now=1e9))
    assert past.recall() is None
    past.keep(Place(1))
    assert past.recall(also_in_the_past=True) == Place(7)


@pytest.mark.parametrize("damage", [b"", b'{"offset": 1', b'{"offset": "x"}', b"\xff\x00", b"[]"])
def test_a_damaged_file_is_as_good_as_none_and_is_replaced(home, damage):
    kept = store(scope_of(home))
    kept.keep(Place(7))
    kept.path.write_bytes(damage)
    assert kept.recall() is None
    kept.keep(Place(7))
    assert kept.recall() == Place(7)


def test_an_unchanged_value_is_not_written_again(home):
    scope = scope_of(home)
    store(scope).keep(Place(7))
    kept = store(scope)
    before = kept.path.stat().st_ino
    kept.keep(kept.recall())
    assert kept.path.stat().st_ino == before


def test_a_folder_that_cannot_be_made_is_reported(home):
    home.write(".local/state/notgreen/places", "a file in the way")
    kept = store(scope_of(home))
    assert kept.recall() is None
    assert "places: file exists" in kept.keep(Place(7))


def test_a_write_that_runs_out_of_room_leaves_the_old_value(home):
    kept = store(scope_of(home))
    kept.keep(Place(7))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        trouble = kept.keep(Place(8, "x" * 1000))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "too large" in trouble
    assert kept.recall() == Place(7)
    assert list(kept.path.parent.iterdir()) == [kept.path]
