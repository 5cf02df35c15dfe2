"""Is a recorded pid really that program, and alive?"""

from pathlib import Path

import psutil

_CLOCK_SLACK = 5.0


def alive(pid: object, started_by: float | None = None) -> psutil.Process | None:
    """The process, unless it is gone, a zombie, or younger than the record that names it."""
    if not isinstance(pid, int) or isinstance(pid, bool) or not 0 < pid < 2**31:
        return None
    try:
        process = psutil.Process(pid)
        reused = started_by is not None and process.create_time() > started_by + _CLOCK_SLACK
        return None if reused or process.status() == psutil.STATUS_ZOMBIE else process
    except psutil.Error:
        return None


def has_open(process: psutil.Process, folder: Path) -> bool:
    """Whether it holds a file under `folder` open: proof that it serves this very copy."""
    real = folder.resolve()
    try:
        # Reading the links touches none of the files, one of which may be on a hung mount.
        descriptors = list(Path(f"/proc/{process.pid}/fd").iterdir())
    except FileNotFoundError:
        try:
            return any(Path(file.path).is_relative_to(real) for file in process.open_files())
        except psutil.Error:
            return False
    except OSError:
        return False
    for descriptor in descriptors:
        try:
            target = descriptor.readlink()
            # The same path in a container's own file system is another file.
            if target.is_relative_to(real) and target.samefile(descriptor):
                return True
        except OSError:
            continue
    return False
