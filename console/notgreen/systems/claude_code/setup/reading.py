"""The rows of the user's own settings, and of each project's."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from notgreen.access import files, tracking
from notgreen.access.shapes import dig, section
from notgreen.model.errors import Unreadable
from notgreen.readings.base import finding_id
from notgreen.readings.scope import Scope
from notgreen.readings.setup import ConfigFile, Status
from notgreen.systems.claude_code.install import SYSTEM, USER, Install
from notgreen.systems.claude_code.settings import hooks_in, parse_settings
from notgreen.systems.claude_code.setup.extensions import hook_status, plugin_status, server_status
from notgreen.systems.claude_code.setup.sessions import Session
from notgreen.text.redaction import secrets_in
from notgreen.toolkit.setup.config_files import Malformed, OnDisk, json_object, on_disk
from notgreen.toolkit.setup.extensions import DISABLED, Extensions
from notgreen.toolkit.setup.last_run import keep_as_last_run, last_run_text
from notgreen.toolkit.setup.launching import hook_name, lost_script
from notgreen.toolkit.setup.revert import Sources, offer_revert
from notgreen.toolkit.setup.skills import described_under, names_in

_PROJECT_DIR = r"\$\{?CLAUDE_PROJECT_DIR\}?"
_PROOF = "{} parses, and holds no value that Claude Code is known to reject."


class Rows(Extensions):
    """`sessions` are those in which this owner's settings applied, newest first."""

    def __init__(self, scope: Scope, install: Install, owner: str, sessions: list[Session]) -> None:
        super().__init__(SYSTEM, owner, f"the latest transcripts in {install.folder / 'projects'}")
        self.scope, self.install, self.owner, self.sessions = scope, install, owner, sessions
        self.hooks_are_off = False

    def add_settings(self, path: Path, release: str | None = None) -> None:
        file = on_disk(self.scope, path)
        if file is None:
            return
        settings, rejected = self._add_config(file, parse_settings, release)
        ignored = Status("not-loaded", f"is in {path.name}, which Claude Code ignores")
        added_by = file.changed_at or 0.0
        for event, matcher, hook in hooks_in(settings):
            status = hook_status(self.scope, event, matcher, hook, self.sessions, added_by)
            command = str(dig(hook, "command") or dig(hook, "type") or "")
            command = " ".join([command, *names_in(dig(hook, "args"))])
            name = hook_name(event, command)
            if self.owner != USER:
                command = re.sub(_PROJECT_DIR, lambda _: str(path.parent.parent), command)
            if self.hooks_are_off:
                status = DISABLED
            elif status.state != "not-loaded":
                status = lost_script(self.scope, command) or status
            self.add("hook", name, ignored if rejected else status, path, rejected)
        for name, enabled in section(settings, "enabledPlugins").items():
            plugins = self.install.folder / "plugins"
            status = plugin_status(self.scope, plugins, name, enabled, self.sessions)
            status = ignored if rejected and enabled else status
            self.add("plugin", name.partition("@")[0], status, path, rejected)

    def add_server_file(self, path: Path, switched_off: list[str]) -> None:
        if (file := on_disk(self.scope, path)) and file.text.strip():  # an empty one loses nothing
            servers, rejected = self._add_config(file, json_object)
            self.add_servers(section(servers, "mcpServers"), path, switched_off, rejected)

    def add_servers(
        self, servers: dict[str, Any], path: Path, switched_off: list[str], rejected: str = ""
    ) -> None:
        tracking.hide(secrets_in(servers))
        for name in servers:
            status = DISABLED if name in switched_off else server_status(name, self.sessions)
            if rejected:
                status = Status("not-loaded", f"is in {path.name}, which Claude Code ignores")
            self.add("mcp", name, status, path, rejected)

    def add_skills(self, folder: Path) -> None:
        """Claude Code takes any SKILL.md, under its folder's name."""
        listed = {name for session in self.sessions for name in session.skills}
        for skill in described_under(self.scope, folder, depth=1):
            skill.fields["name"] = skill.path.parent.name
            status = Status("unproven", "looks right, and no session has listed it lately")
            if skill.name in listed:
                status = Status("loaded", "is offered to the agent")
            self.add_described("skill", skill, status)

    def state(self) -> dict[str, Any]:
        """`.claude.json` has a row only while it is broken, since every turn rewrites it."""
        path = self.install.state_file
        with tracking.unwatched():
            file = on_disk(self.scope, path, files.MAX_BYTES)
            try:
                return json_object(path, file.text) if file else {}
            except Malformed as error:
                rejection = error.rejection
            backups = sorted((self.install.folder / "backups").glob(f"{path.name}.backup.*"))
        assert file
        tracking.watch(path)
        config = self._row(file)
        config.rejection, config.stops_start = rejection, True
        config.offers = offer_revert(self.scope, file, Sources(copies=tuple(backups[::-1])))
        with suppress(Unreadable):  # its servers keep their rows
            return section(files.read_json(backups[-1])) if backups else {}
        return {}

    def _add_config(
        self, file: OnDisk, parse: Callable[[Path, str], dict[str, Any]], release: str | None = None
    ) -> tuple[dict[str, Any], str]:
        """What the file declares, and the id of its row if Claude Code ignores it."""
        config = self._row(file)
        config.release = release
        try:
            settings = parse(file.path, file.text)
        except Malformed as error:
            config.rejection, config.offers = error.rejection, offer_revert(self.scope, file)
            text = last_run_text(self.scope, file.path) if error.rejection.syntax else file.text
            row = finding_id("setup", SYSTEM, self.scope.place, self.owner, file.path.name)
            return json_object(file.path, (text or "").strip() or "{}"), row
        config.proof = _PROOF.format(file.path.name)
        keep_as_last_run(self.scope, file, secrets_in(settings))
        return settings, ""

    def _row(self, file: OnDisk) -> ConfigFile:
        config = ConfigFile(
            **file.row,
            system=SYSTEM,
            owner=self.owner,
            program="Claude Code",
            command="claude doctor",
        )
        self.readings.append(config)
        return config


def switched_off(project: object) -> list[str]:
    keys = ("disabledMcpServers", "disabledMcpjsonServers")
    return [name for key in keys for name in names_in(dig(project, key))]
