"""Loaded by each Python in the as-a-mac rig."""

import ctypes.util  # noqa: F401  (these choose by the platform, and need the real one)
import os
import select
import sys
import sysconfig
import urllib.request  # noqa: F401
from contextlib import suppress

sysconfig.get_config_vars()
with suppress(ImportError):
    import psutil

    def only_for_root(*_, **__):
        raise psutil.AccessDenied

    psutil.PROCFS_PATH = "/run/for-psutil"
    psutil.net_connections = only_for_root

LINUX_ONLY = {
    os: "memfd_create pidfd_open sched_setscheduler sched_getaffinity SCHED_BATCH O_NOATIME O_PATH"
    " pipe2 eventfd fdatasync posix_fadvise posix_fallocate copy_file_range waitid"
    " getresuid setresuid getresgid setresgid getxattr setxattr listxattr",
    select: "epoll",
}
import shutil  # noqa: E402

shutil._copyxattr = lambda *_, **__: None
for module, names in LINUX_ONLY.items():
    for name in names.split():
        vars(module).pop(name, None)
sys.modules.pop("selectors", None)
sys.platform = "darwin"
