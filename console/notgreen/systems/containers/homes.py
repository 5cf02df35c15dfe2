"""Recognises the containers that run an agent, by their mounts and their variables."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import msgspec
from msgspec.structs import replace

from notgreen.access.mount_table import mount_table
from notgreen.readings.enclosure import Enclosure
from notgreen.readings.homes import FoundHome
from notgreen.readings.scope import Scope
from notgreen.systems.containers.addresses import addresses_of
from notgreen.systems.containers.engine import Engine
from notgreen.systems.containers.formats import Inspected
from notgreen.toolkit.homes.accounts import reads_whole_box
from notgreen.toolkit.homes.lately import seen_lately
from notgreen.toolkit.homes.layouts import Layout, folders_read, is_missing, layouts, resolved
from notgreen.toolkit.homes.sightings import in_processes, in_units

_SERVES = re.compile(r"(^|[ /])gateway( run| -|$)|worker-service")
_PORT = re.compile(r"--port[ =](\d+)")
_A_HOME = re.compile(r"/root|/home/[^/]+")


def homes_in(scope: Scope, engine: Engine, containers: dict[str, Inspected]) -> list[FoundHome]:
    """The best claim to each folder comes first."""
    if scope.foreign:
        return []
    finder = _Finder(scope, engine, containers)
    found = [
        (home.standby, containers[name].phase == "stopped", name, home)
        for name in containers
        if containers[name].mounts
        for home in finder.homes_of(name)
    ]
    homes = [home for *_, home in sorted(found, key=lambda each: each[:3])]
    homes += finder.between_runs(homes)
    whole_box = engine.named or reads_whole_box(scope)
    return [home for home in homes if whole_box or home.already_read]


class _Finder:
    def __init__(self, scope: Scope, engine: Engine, containers: dict[str, Inspected]) -> None:
        self._scope, self._engine, self._containers = scope, engine, containers
        self._mounts = mount_table()

    def homes_of(self, name: str) -> Iterator[FoundHome]:
        container = self._containers[name]
        if str(container.label("com.docker.compose.oneoff")).lower() == "true":
            return
        bare = Enclosure(
            name=name,
            client=self._engine.command,
            client_user=self._engine.user,
            folder=Path("/"),
            home=Path("/"),
            mounts={
                str(each["Destination"]): str(self._real(Path(each["Source"])))
                for each in container.mounts or ()
                if each.get("Destination") and str(each.get("Source")).startswith("/")
            },
            command=container.command,
            supervisor="s6" if container.command[:1] == ("/init",) else "",
            unit=container.label("PODMAN_SYSTEMD_UNIT"),
        )
        for layout in layouts():
            inside = layout.in_containers and self._folder_inside(layout, container, bare)
            if inside and (home := self._home(layout, container, bare, inside)):
                yield home

    def between_runs(self, present: list[FoundHome]) -> list[FoundHome]:
        """A unit removes its container each time it ends, and the home is no less a container's."""
        if self._engine.client != "podman":
            return []
        of_units = {
            f"{home.system} {home.name}": _as_kept(home)
            for home in present
            if home.enclosure and home.enclosure.unit
        }
        lately = seen_lately(self._scope, f"podman-{self._engine.owner}", str, of_units)
        gone = [text for key, text in lately.items() if key not in of_units]
        homes = [msgspec.json.decode(text, type=FoundHome, dec_hook=_path) for text in gone]
        return [home for home in homes if self._is_still_declared(home)]

    def _is_still_declared(self, home: FoundHome) -> bool:
        user = self._engine.user
        run = Path(f"/run/user/{user.uid}" if user else "/run")
        unit = home.enclosure.unit if home.enclosure else ""
        written = user.home / ".config/systemd/user" if user else Path("/etc/systemd/system")
        files = (run / "systemd/generator" / unit, written / unit)
        is_declared = not all(is_missing(path, self._mounts) for path in files)
        return is_declared and (home.system, home.folders[0]) not in self._used_on_the_box

    def _folder_inside(self, layout: Layout, container: Inspected, bare: Enclosure) -> Path | None:
        """A backup job mounts the same folder, so something else must name the program too."""
        env = container.env
        if moved := env.get(layout.folder_variable):
            return Path(moved) if bare.outside(Path(moved)) else None
        targets = [Path(target) for target in bare.mounts]
        homes = [env.get(layout.home_variable), env.get("HOME")]
        homes += [str(each.parent) for each in targets if _A_HOME.fullmatch(str(each.parent))]
        homes += [target for target in bare.mounts if _A_HOME.fullmatch(target)]
        usual = [Path(home, layout.folder) for home in homes if home]
        usual += map(Path, layout.in_images)
        words = " ".join([container.image, bare.name, *bare.command, *env]).lower()
        is_named = layout.system in words.replace("_", "-")
        serves = not layout.has_gateway or _SERVES.search(" ".join(bare.command))
        for path in usual:
            is_own_mount = path in targets and path.name == layout.folder
            source = bare.outside(path)
            is_ours = is_named or (is_own_mount and serves)
            if source and is_ours and not is_missing(source, self._mounts):
                return path
        return None

    def _home(
        self, layout: Layout, container: Inspected, bare: Enclosure, inside: Path
    ) -> FoundHome | None:
        folder = self._real(bare.outside(inside) or inside)
        is_read = folder in folders_read(self._scope, layout, self._mounts)
        serves = bool(_SERVES.search(" ".join(bare.command)))
        supervises = bool(bare.supervisor) and "dashboard" not in bare.command
        is_stopped = container.phase == "stopped"
        if is_stopped and not (serves or supervises):
            return None  # what is left of a command that was run once
        standby = is_stopped or not (serves or supervises)
        if standby and (layout.system, folder) in self._used_on_the_box:
            return None
        env = container.env
        home = env.get(layout.home_variable) or env.get("HOME")
        for variable in (layout.home_variable, *layout.path_variables):
            if (value := env.pop(variable, "")) and variable != layout.home_variable:
                env |= {variable: str(path)} if (path := bare.outside(Path(value))) else {}
        if layout.port_variable and (port := _PORT.search(" ".join(bare.command))):
            env[layout.port_variable] = port[1]
        places = {layout.folder_variable: str(folder)}
        enclosure = replace(
            bare,
            folder=folder,
            home=Path(home or (inside.parent if inside.name == layout.folder else inside)),
            env=env | places,
            addresses=addresses_of(container, self._containers),
        )
        return FoundHome(
            system=layout.system,
            name=bare.name,
            home=folder,
            env=places,
            folders=(folder,),
            enclosure=enclosure,
            standby=standby,
            already_read=is_read,
        )

    @cached_property
    def _used_on_the_box(self) -> set[tuple[str, Path]]:
        """An agent that was moved out of its container often leaves that behind."""
        sightings = [*in_processes(), *in_units(self._scope, [self._scope.user], self._mounts)]
        return {(each.system, self._real(each.folder)) for each in sightings}

    def _real(self, path: Path) -> Path:
        return resolved(path, self._mounts)[0]


def _as_kept(home: FoundHome) -> str:
    """Without the container's variables and command, which may hold secrets."""
    bare = home.enclosure and replace(home.enclosure, env=home.env, command=(), addresses={})
    return msgspec.json.encode(replace(home, enclosure=bare, standby=True), enc_hook=str).decode()


def _path(kind: type, written: str) -> Path:
    return Path(written)
