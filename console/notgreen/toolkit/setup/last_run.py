"""Our own copy of the last config that ran, since the runtimes keep none that can be relied on.

It holds no secret. Each is replaced by its length and hash, and found again in the present file.
"""

import re
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from notgreen.access import files
from notgreen.access.remembered import Remembered
from notgreen.readings.scope import Scope
from notgreen.toolkit.setup.config_files import OnDisk, sha256
from notgreen.toolkit.setup.masking import masked, named_secrets

_HIDDEN = re.compile(r"<hidden-(\d+)-([0-9a-f]{16})>")
_MAX_BYTES = 1_000_000


class Copy(Struct, frozen=True):
    digest: str
    hidden_text: str
    run: float = 0.0
    """When the process that ran it began, where that matters."""

    def text(self, holding_secrets: Iterable[str]) -> str:
        """With each secret that one of these texts still holds."""
        source = "\n".join(holding_secrets)
        likely = {_hide(secret): secret for secret in named_secrets(source)}

        def found(match: re.Match[str]) -> str:
            length = int(match[1])
            pieces = (source[start : start + length] for start in range(len(source)))
            anywhere = (piece for piece in pieces if _hide(piece) == match[0])
            return likely.get(match[0]) or next(anywhere, match[0])

        return _HIDDEN.sub(found, self.hidden_text)


def last_run(scope: Scope, path: Path) -> Copy | None:
    return _store(scope, path).recall()


def last_run_text(scope: Scope, path: Path) -> str | None:
    """What to go by while the file does not parse, so that no alarm ends for that reason."""
    copy = last_run(scope, path)
    return copy.text([files.read_text(path) or ""]).removeprefix("\ufeff") if copy else None


def keep_as_last_run(scope: Scope, file: OnDisk, secrets: Iterable[str], run: float = 0.0) -> None:
    store = _store(scope, file.path)
    kept = store.recall()
    is_kept = kept and (kept.digest, kept.run) == (file.digest, run)
    if scope.live and len(file.raw) <= _MAX_BYTES and not is_kept:
        text = masked(file.raw.decode("utf-8", "replace"), secrets, _hide)
        store.keep(Copy(file.digest, text, run))


def _store(scope: Scope, path: Path) -> Remembered[Copy]:
    return Remembered(scope, "configs", f"last run {path}", Copy)


def _hide(secret: str) -> str:
    return f"<hidden-{len(secret)}-{sha256(secret.encode('utf-8', 'replace'))[:16]}>"
