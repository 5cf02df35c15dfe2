"""A home that was named and is not there would otherwise read as one with nothing installed."""

import stat

from notgreen.access import files
from notgreen.model.errors import Unreadable
from notgreen.readings.scope import Scope


def require_home(scope: Scope) -> None:
    found = files.status(scope.home)
    if found is None or not stat.S_ISDIR(found.st_mode):
        raise Unreadable(f"{scope.home}: no such folder")
    # An empty folder is what a volume leaves behind when it is not mounted.
    if not scope.primary and not files.list_dir(scope.home):
        raise Unreadable(f"{scope.home}: empty, though [[home]] names it")
