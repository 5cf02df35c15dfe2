"""Finds claude-mem's data folder, and what every reader needs to know of it."""

from pathlib import Path

from msgspec import Struct

from notgreen.access import files, tracking
from notgreen.access.env_files import read_dotenv
from notgreen.model.errors import Absent, Unreadable
from notgreen.readings.base import finding_id
from notgreen.readings.scope import Scope
from notgreen.text.redaction import secrets_in
from notgreen.toolkit.secret_stores import SecretStores
from notgreen.toolkit.setup.config_files import Malformed, json_object
from notgreen.toolkit.setup.last_run import last_run_text

SYSTEM = "claude-mem"
_BASE_PORT = 37700


class Install(Struct, kw_only=True):
    data_dir: Path
    marks_file: Path
    """`chroma-sync-state.json`, which does not follow the data folder named in the settings."""
    claude_dir: Path
    settings: dict[str, str]
    """The file with the environment laid over it. The running worker's may differ."""
    broken_files: list[Path] = []
    """Settings files that do not parse. The last that ran, or the defaults, stand in for them."""
    port: int
    """As configured; `worker.pid` knows better."""
    worker_id: str
    """The id of the worker's row in Units, for its consequences to point to."""

    @property
    def settings_files(self) -> dict[Path, str]:
        """Each with the key of its row. The first may move the data to a folder with another."""
        first = self.marks_file.with_name("settings.json")
        return {self.data_dir / first.name: f"data/{first.name}", first: first.name}

    @property
    def database(self) -> Path:
        return self.data_dir / "claude-mem.db"


def load_install(scope: Scope) -> Install:
    first_dir = scope.locate(scope.env.get("CLAUDE_MEM_DATA_DIR") or "~/.claude-mem")
    broken: list[Path] = []
    settings = _read_settings(scope, first_dir, broken)
    data_dir = first_dir
    if not scope.env.get("CLAUDE_MEM_DATA_DIR") and settings.get("CLAUDE_MEM_DATA_DIR"):
        data_dir = scope.locate(settings["CLAUDE_MEM_DATA_DIR"])
        if scope.foreign and files.exists(first_dir / "claude-mem.db"):
            data_dir = first_dir  # the copy's settings still name the original
        elif data_dir != first_dir:
            settings |= _read_settings(scope, data_dir, broken)
    folder = files.status(data_dir)
    if folder is None:
        if data_dir != first_dir:
            raise Unreadable(f"{data_dir}: named in {first_dir}/settings.json, but not there")
        raise Absent(f"no {data_dir}")
    settings |= {name: value for name, value in scope.env.items() if name.startswith("CLAUDE_MEM_")}
    read_dotenv(data_dir / ".env")
    SecretStores(data_dir).env_files(data_dir)
    tracking.hide([*secrets_in(settings), settings.get("CLAUDE_MEM_REDIS_URL", "")])
    port = settings.get("CLAUDE_MEM_WORKER_PORT", "")
    return Install(
        data_dir=data_dir,
        marks_file=first_dir / "chroma-sync-state.json",
        claude_dir=scope.locate(scope.env.get("CLAUDE_CONFIG_DIR") or "~/.claude"),
        settings=settings,
        broken_files=broken,
        port=int(port) if port.isdecimal() else _BASE_PORT + folder.st_uid % 100,
        worker_id=finding_id("units", SYSTEM, scope.place, "", "worker"),
    )


def _read_settings(scope: Scope, folder: Path, broken: list[Path]) -> dict[str, str]:
    """A file that does not parse is added to `broken`."""
    path = folder / "settings.json"
    text = files.read_text(path)
    try:
        return {} if text is None else parse_settings(path, text)
    except Malformed:
        broken.append(path)
        return parse_settings(path, last_run_text(scope, path) or "{}")


def parse_settings(path: Path, text: str) -> dict[str, str]:
    settings = json_object(path, text)
    flat = settings["env"] if isinstance(settings.get("env"), dict) else settings
    return {
        name: str(value).lower() if isinstance(value, bool) else str(value)
        for name, value in flat.items()
        if value is not None
    }
