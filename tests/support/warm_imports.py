"""What `warm_start` imports once for all of its forks."""

import gc
import importlib
import sys
from pathlib import Path

import notgreen

_PACKAGE = Path(notgreen.__file__).parent
_PARTS = ("access", "engine", "rules", "systems", "toolkit")
_OTHERS = ("notgreen.cli.check", "notgreen.cli.fix", "httpx", "httpcore", "yaml", "pyjson5")


def _modules():
    yield from _OTHERS
    for part in _PARTS:
        for path in sorted((_PACKAGE / part).rglob("*.py")):
            names = path.relative_to(_PACKAGE.parent).with_suffix("").parts
            yield ".".join(names).removesuffix(".__init__")


for _module in _modules():
    try:
        importlib.import_module(_module)
    except Exception:  # it needs an extra, or a command that imports it will show the error
        continue

# No database is open yet. Seeing this module, the engine would start its workers afresh.
del sys.modules["sqlite3"]
gc.freeze()
