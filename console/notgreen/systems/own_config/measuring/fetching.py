"""Gets an answer from the server, program or file that our config names."""

import json
import re
import shlex
from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from notgreen.access import commands, files, http, tracking
from notgreen.access.variables import VARIABLE, expanded, shell_word
from notgreen.config.measuring import Fetch
from notgreen.model.errors import Unreadable
from notgreen.readings.scope import Scope
from notgreen.systems.own_config.measuring.picking import picked
from notgreen.text.redaction import secrets_in
from notgreen.text.wording import one_line


class Failed(Unreadable):
    """It was reached, and reported a failure of its own."""

    def __init__(self, summary: str, said: str, command: str) -> None:
        super().__init__(f"{summary}: {said}" if said else summary)
        self.command = command


class Fetched(Struct):
    text: str
    origin: str
    command: str
    """How to get the same in a shell."""

    def json(self, path: str) -> Any:
        return picked(files.parse_json(self.text, self.origin), path, self.origin)


def fetch(scope: Scope, wanted: Fetch, timeout: float, file: str = "") -> Fetched:
    if file:
        return _from_file(scope, file)
    if wanted.command:
        return _from_command(scope, wanted.command, timeout)
    reply = ask(wanted.url, wanted.body, wanted.headers, timeout)
    command = curl(wanted.url, wanted.body, wanted.headers)
    if reply.status >= 500 or reply.status == 429:
        raise Failed(f"{wanted.url}: HTTP {reply.status}", one_line(reply.text), command)
    if reply.status >= 300:
        raise Unreadable(f"{wanted.url}: HTTP {reply.status}: {one_line(reply.text)}")
    return Fetched(reply.body.decode("utf-8-sig", "replace"), wanted.url, command)


def ask(url: str, body: object, headers: Mapping[str, str], timeout: float) -> http.Reply:
    """Errors name the address as it is written, so a variable's value stays out of them."""
    address = expanded(url)
    sent = {name: expanded(value) for name, value in headers.items()}
    tracking.hide(secrets_in({"headers": sent, "body": body}))
    try:
        return http.request(address, json=body, headers=sent, timeout=timeout)
    except Unreadable as error:
        raise Unreadable(str(error).replace(address, url)) from None


def curl(url: str, body: object, headers: Mapping[str, str]) -> str:
    """A secret that is written out in the config is left for the user to supply."""
    words = ["curl -sSg", shell_word(url)]
    for name, value in headers.items():
        if secrets_in({"headers": {name: value}}) and not VARIABLE.search(value):
            value = "${" + re.sub(r"\W", "_", name).upper() + "}"
        words += ["-H", shell_word(f"{name}: {value}")]
    if body is not None:
        words += ["-H content-type:application/json -d", shlex.quote(json.dumps(body))]
    return " ".join(words)


def _from_command(scope: Scope, written: tuple[str, ...], timeout: float) -> Fetched:
    argv = [str(scope.locate(word)) if word.startswith("~/") else word for word in written]
    command = f"cd {shlex.quote(str(scope.config_dir))} && {shlex.join(argv)}"
    finished = commands.run(argv, timeout=timeout, user=scope.user, cwd=scope.config_dir)
    if finished.status:
        said = finished.complaint if finished.stderr.strip() else ""
        raise Failed(f"{argv[0]} exited with status {finished.status}", said, command)
    return Fetched(finished.stdout, f"the output of {argv[0]}", command)


def _from_file(scope: Scope, written: str) -> Fetched:
    path = scope.configured(written)
    text = files.read_text(path)
    if text is None:
        raise Unreadable(f"{path}: no such file")
    return Fetched(text, str(path), f"cat {shlex.quote(str(path))}")
