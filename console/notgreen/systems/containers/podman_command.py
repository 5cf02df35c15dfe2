"""Podman through its command. It needs no daemon, so most who use it have no socket."""

import json
from typing import Any

from notgreen.access import commands, files, http
from notgreen.model.errors import Absent, Unreadable
from notgreen.systems.containers.engine import Engine

_SLOWEST_START = 20.0


class PodmanCommand(Engine, frozen=True):
    """Answers the few requests of the Engine API that we make."""

    @property
    def command(self) -> tuple[str, ...]:
        return ("podman",)

    def ask(self, path: str, method: str = "GET", timeout: float = 2.5) -> http.Reply:
        container, _, action = path.partition("?")[0].removeprefix("/containers/").partition("/")
        arguments = {
            "": ["ps", "--all", "--format", "json"],
            "json": ["container", "inspect", container],
            "logs": ["logs", "--timestamps", "--tail", "500", container],
            "restart": ["restart", container],
        }[action]
        done = commands.run(
            [*self.command, *arguments], timeout=max(timeout, _SLOWEST_START), user=self.user
        )
        if done.status:
            gone = action and "no such" in done.stderr.lower()
            raise (Absent if gone else Unreadable)(f"podman {arguments[0]}: {done.complaint}")
        text = done.stdout
        if action == "logs":
            text = "\n".join(sorted([*text.splitlines(), *done.stderr.splitlines()]))
        elif action == "json":
            answer: Any = files.parse_json(text, "podman inspect")
            text = json.dumps(answer[0] if isinstance(answer, list) and answer else answer)
        return http.Reply(f"podman {arguments[0]}", 200, text.encode(), {}, 0.0)
