"""Reaches a worker that runs in a container, where it listens on a loopback that is not ours."""

import json
from pathlib import Path

from msgspec import Struct

from notgreen.access import commands, http
from notgreen.model.errors import Unreadable
from notgreen.readings.scope import Account

_FIND_RUNTIME = (
    'for runtime in bun "$HOME/.bun/bin/bun" node; do '
    'command -v "$runtime" >/dev/null && exec "$runtime" "$@"; done; '
    "echo 'neither bun nor node is there' >&2; exit 127"
)
_ENTER_SECONDS = 10.0
_NO_ANSWER = 7
_FETCH = (
    "fetch({url}, {{method: {method}, signal: AbortSignal.timeout({milliseconds})}})"
    ".then(async reply => console.log(reply.status + '\\n' + await reply.text()))"
    f".catch(() => process.exit({_NO_ANSWER}))"
)


class Inside(Struct, frozen=True):
    prefix: tuple[str, ...]
    user: Account
    """Who runs that prefix."""

    def run(self, *argv: str, timeout: float = 0.0) -> commands.Finished:
        return commands.run([*self.prefix, *argv], timeout=timeout + _ENTER_SECONDS, user=self.user)

    def command_of(self, pid: int) -> list[str]:
        """Empty if there is no such process. Raises `Unreadable` if we cannot get in."""
        done = self.run("sh", "-c", f"cat /proc/{pid}/cmdline 2>/dev/null; true")
        if done.status:
            raise Unreadable(done.complaint)
        return done.stdout.split("\0")[:-1]

    def request(self, url: str, timeout: float, method: str = "GET") -> http.Reply:
        code = _FETCH.format(
            url=json.dumps(url), method=json.dumps(method), milliseconds=int(timeout * 1000)
        )
        done = self.run("sh", "-c", _FIND_RUNTIME, "sh", "-e", code, timeout=timeout)
        if done.status == _NO_ANSWER:
            raise http.NoAnswer(f"{url}: no answer inside the container")
        status, _, body = done.stdout.partition("\n")
        if done.status or not status.isdecimal():
            raise Unreadable(f"{url} cannot be asked inside the container: {done.complaint}")
        return http.Reply(url, int(status), body.encode(), {}, 0.0)


def with_runtime(script: Path) -> list[str]:
    return ["sh", "-c", _FIND_RUNTIME, "sh", str(script)]
