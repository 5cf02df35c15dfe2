"""Whose agents are looked for, besides the user's own."""

import os
import pwd

from notgreen.access.accounts import account, is_login_home
from notgreen.readings.scope import Account, Scope


def reads_whole_box(scope: Scope) -> bool:
    """Whoever points HOME elsewhere wants that folder read, and not the rest of the box."""
    return scope.live and not scope.foreign and is_login_home(scope.home, scope.user)


def other_accounts(scope: Scope) -> list[Account]:
    """Only root can look into them."""
    is_wanted = "accounts" not in os.environ.get("NOTGREEN_WITHOUT", "").split(",")
    if os.geteuid() != 0 or not is_wanted or not reads_whole_box(scope):
        return []
    uids = {each.pw_uid for each in pwd.getpwall() if each.pw_dir[:1] == "/" and each.pw_dir != "/"}
    return [account(uid) for uid in sorted(uids - {scope.user.uid})]
