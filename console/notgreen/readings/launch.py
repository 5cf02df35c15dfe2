"""Tells whether a command line starts one particular gateway."""

import re
from collections.abc import Mapping, Sequence

from msgspec import Struct

_ELSEWHERE = re.compile(r"(^|/)(docker|docker-compose|podman|ssh|su|sudo|runuser)$")


class Launch(Struct, kw_only=True, frozen=True):
    program: str
    """Part of the path or module that is run with the word "gateway"."""
    folder: str
    folder_variable: str
    profile: str
    """Empty for the default one."""
    home: str
    """The home in which that profile has this folder with no variable set. Empty for none."""

    def is_made_by(self, command: Sequence[str], variables: Mapping[str, str]) -> bool:
        if not starts_gateway(self.program, command):
            return False
        words = " ".join(command).split()
        before = words[: words.index("gateway")]
        env = {**variables, **dict(word.split("=", 1) for word in before if "=" in word)}
        prefix = self.program.upper()
        profile = _profile_in(words) or env.get(f"{prefix}_PROFILE", "")
        profile = "" if profile == "default" else profile
        if folder := env.get(self.folder_variable):
            return folder.rstrip("/") == self.folder and profile in ("", self.profile)
        home = env.get(f"{prefix}_HOME") or env.get("HOME")
        return bool(home) and (home, profile) == (self.home, self.profile)


def starts_gateway(program: str, command: Sequence[str]) -> bool:
    words = " ".join(command).split()  # a shell's script is one argument
    if "gateway" not in words:
        return False
    before, after = words[: words.index("gateway")], words[words.index("gateway") + 1 :]
    serves = not after or after[0] == "run" or after[0].startswith("-")
    if not serves or any(map(_ELSEWHERE.search, before)):
        return False
    return any(program in word for word in before if "=" not in word)


def _profile_in(words: list[str]) -> str:
    found = re.search(r" (?:-p|--profile)[ =](\S+)| --(dev)\b", " ".join(words))
    return found[1] or found[2] if found else ""
