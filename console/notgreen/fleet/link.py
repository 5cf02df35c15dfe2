"""One SSH connection to a remote notgreen."""

import asyncio
import itertools
import os
import shlex
import signal
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from notgreen import __version__
from notgreen.config.hosts import Host
from notgreen.fleet import protocol, tolerant
from notgreen.fleet.protocol import Hello, Message, Reply, Request
from notgreen.model.fixes import Refused
from notgreen.text.wording import one_line, span

_NOT_FOUND = 127
_MOST_COMPLAINT_BYTES = 2000
_STARTING_SECONDS = 15.0


class Lost(Exception):
    """The message names the cause, and `remedy` what to do about it."""

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(cause)
        self.remedy = remedy or "Check that ssh logs in there with a key, without a prompt."


def ssh_command(host: Host, *arguments: str) -> list[str]:
    # A command over SSH gets no login shell, and so none of the folders that installers add.
    script = 'PATH="$PATH:$HOME/.local/bin"; exec ' + " ".join(
        map(_quoted, [*host.command, *arguments])
    )
    # A prompt would fight the console for the terminal.
    ours = ["-T", "-o", "BatchMode=yes"]
    ours += ["-o", "RemoteCommand=none"]  # with one in its config, ssh refuses to run ours
    remote = shlex.join(["sh", "-c", script])
    return ["ssh", *host.ssh_options, *ours, "--", host.destination or host.name, remote]


def _quoted(word: str) -> str:
    return f'"$HOME"/{shlex.quote(word[2:])}' if word.startswith("~/") else shlex.quote(word)


class Link:
    def __init__(self, host: Host, flags: Sequence[str]) -> None:
        self._host = host
        self._argv = ssh_command(host, "serve", "--pulse", f"{host.timeout / 3:g}", *flags)
        self._writer: asyncio.StreamWriter | None = None
        self._complaint = b""
        self._numbers = itertools.count(1)
        self._waiting: dict[int, asyncio.Queue[Reply | None]] = {}

    async def messages(self) -> AsyncIterator[Message]:
        """Connects, and ends only by raising `Lost`."""
        pipe = asyncio.subprocess.PIPE
        loop = asyncio.get_running_loop()
        try:
            transport, streams = await loop.subprocess_exec(
                lambda: asyncio.subprocess.SubprocessStreamProtocol(protocol.LONGEST_LINE, loop),
                *self._argv,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                start_new_session=True,
            )
        except OSError as error:
            raise Lost(f"cannot run ssh: {error.strerror}", "Install OpenSSH's client.") from None
        ssh = asyncio.subprocess.Process(transport, streams, loop)
        assert ssh.stdin and ssh.stdout and ssh.stderr
        self._complaint = b""
        hearing = asyncio.create_task(self._hear_complaints(ssh.stderr))
        started = time.monotonic()
        try:
            while text := await self._next_line(ssh.stdout, started):
                message = self._decoded(text)
                if isinstance(message, Reply):
                    if message.id in self._waiting:
                        self._waiting[message.id].put_nowait(message)
                elif message:
                    self._writer = ssh.stdin
                    yield message
            await asyncio.wait([hearing, asyncio.create_task(ssh.wait())], timeout=1)
            raise self._why_it_ended(ssh.returncode)
        finally:
            self._writer = None
            for queue in self._waiting.values():
                queue.put_nowait(None)
            hearing.cancel()
            if ssh.returncode is None:
                with suppress(OSError):
                    os.killpg(ssh.pid, signal.SIGKILL)  # with its ProxyCommand
            # A ControlMaster outlives it and holds its pipes, which `wait` would also wait for.
            if not ssh.stdin.is_closing():
                ssh.stdin.transport.abort()
            for output in (1, 2):
                if held := transport.get_pipe_transport(output):
                    held.close()
            await ssh.wait()
            transport.close()

    def tell(self, request: Request) -> None:
        if self._writer:
            self._writer.write(protocol.line(request))

    async def ask(self, request: Request) -> AsyncIterator[msgspec.Raw]:
        """Raises `Refused` with what the remote raised, or `Lost`."""
        if self._writer is None:
            raise Refused(f"{self._host.name} is not connected")
        number = next(self._numbers)
        queue = self._waiting[number] = asyncio.Queue()
        self.tell(replace(request, id=number))
        try:
            while (reply := await queue.get()) and not reply.end:
                yield protocol.value_of(reply)
        finally:
            del self._waiting[number]
            self.tell(Request(op="cancel", id=number))
        if reply is None:
            raise Lost(f"the connection to {self._host.name} was lost")
        if reply.error:
            raise Refused(reply.error, reply.command)

    async def _next_line(self, stream: asyncio.StreamReader, started: float) -> bytes:
        patience = left = float(self._host.timeout)
        if self._writer is None:  # what a login script prints is no sign of life
            patience = max(patience, _STARTING_SECONDS)
            left = started + patience - time.monotonic()
        try:
            async with asyncio.timeout(left):
                return await stream.readline()
        except TimeoutError:
            remedy = "Check that the box is on, and its network up. It is tried again by itself."
            raise Lost(f"no answer for {span(patience)}", remedy) from None
        except ValueError:
            raise Lost("its report is over the size limit") from None

    def _decoded(self, text: bytes) -> Message | None:
        """None for what a login script prints before notgreen has started."""
        if self._writer is None:
            text = text[text.find(b'{"type":"hello"') :]
        try:
            message: Message = tolerant.decode(text, Message)
        except msgspec.DecodeError as error:
            if self._writer is None:
                return None
            raise Lost(f"unreadable report: {error}", _upgrade("both boxes")) from None
        if isinstance(message, Hello) and message.protocol != protocol.PROTOCOL:
            older = message.protocol < protocol.PROTOCOL
            cause = f"its notgreen {message.version} is too {'old' if older else 'new'}"
            where = self._host.name if older else "this box"
            raise Lost(f"{cause} for this one, {__version__}", _upgrade(where))
        return message

    async def _hear_complaints(self, stream: asyncio.StreamReader) -> None:
        while heard := await stream.read(_MOST_COMPLAINT_BYTES):
            self._complaint = (self._complaint + heard)[-_MOST_COMPLAINT_BYTES:]

    def _why_it_ended(self, status: int | None) -> Lost:
        said = self._complaint.decode("utf-8", "replace")
        if status == _NOT_FOUND:
            remedy = "Install it there, or give its path as `command` in [[host]]."
            return Lost("notgreen is not installed there, or not on its PATH", remedy)
        if "invalid choice" in said or "unrecognized arguments" in said:
            return Lost("its notgreen is too old to serve a console", _upgrade(self._host.name))
        return Lost(one_line(" ".join(said.splitlines()[-2:])) or "the connection was closed")


def _upgrade(where: str) -> str:
    return f"Upgrade notgreen on {where}."
