"""Our own config file, while notgreen runs: reading it again, and adding an `[[ignore]]`."""

import codecs
import time
from pathlib import Path

from notgreen.access import files, tracking
from notgreen.access.accounts import make_private_dir
from notgreen.access.writing import write_atomically
from notgreen.config import Config
from notgreen.config.general import Ignore
from notgreen.config.loading import ConfigError, load_config, parse_bytes
from notgreen.model.errors import Unreadable
from notgreen.model.fixes import Refused
from notgreen.readings.probes import Outcome
from notgreen.readings.scope import Scope
from notgreen.readings.setup import ConfigFile, OwnConfig, Rejection

_SETTLE_SECONDS = 0.5
_UTF16 = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


def read_again(scope: Scope, path: Path) -> Outcome:
    """A good config has no row, so that a console and `check` show the same."""
    _wait_for_the_editor(path)
    try:
        # A file that has gone must not take the alert channels with it.
        config = load_config(path, required=scope.config != Config())
    except ConfigError as error:
        cause = str(error).removeprefix(f"{path}: ")
        rejected = ConfigFile(
            system="notgreen",
            owner="notgreen",
            subject=path.name,
            program="notgreen",
            path=str(path),
            revision="",
            rejection=Rejection(syntax=f"cannot be used ({cause})"),
            older_runs=True,
            stops_start=path.exists(),
        )
        return Outcome(readings=[rejected], examined=1)
    reading = OwnConfig(system="notgreen", owner="", subject=path.name, config=config)
    return Outcome(readings=[reading], examined=1)


def _wait_for_the_editor(path: Path) -> None:
    """While a file is being saved it may be empty, and an empty config is a valid one."""
    tracking.watch(path)
    seen = tracking.stamp(path)
    while seen and abs(time.time() - tracking.changed_at(seen)) < _SETTLE_SECONDS:
        time.sleep(_SETTLE_SECONDS)
        seen = tracking.stamp(path)


def add_ignore(scope: Scope, path: Path, ignore: Ignore) -> None:
    """Every byte that is there stays as it is."""
    try:
        old = files.read_bytes(path) or b""
        encoding = _UTF16.get(old[:2], "utf-8")
        text = old.decode(encoding, "replace")
        gap = "" if not text else "\n" if text.endswith("\n") else "\n\n"
        added = (gap + ignore.as_toml()).replace("\n", "\r\n" if "\r\n" in text else "\n")
        new = old + added.encode(encoding)
        parse_bytes(new)
        make_private_dir(path.parent, scope.user)
        write_atomically(path, new, scope.user)
    except Unreadable as error:
        raise Refused(str(error), ignore.as_toml()) from None
    except (ConfigError, OSError) as error:
        raise Refused(f"It cannot be added to {path}: {error}", ignore.as_toml()) from None
