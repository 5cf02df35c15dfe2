"""An ordinary user and a system unit, on what polkit 122 and systemd 252 said in `tests/box`."""

import os
from pathlib import Path
from types import SimpleNamespace

import pytest

from notgreen.model.fixes import Refused
from notgreen.toolkit.systemd.control import Control
from notgreen.toolkit.systemd.manager import Manager
from tests.support.stand_ins import Program

YES, ONLY_WITH_A_PASSWORD, NO_POLKIT = 0, 2, 127
DENIAL = """\
print("Failed to restart api.service: Interactive authentication required.", file=sys.stderr)
sys.exit(1)
"""
WORK = SimpleNamespace(step=lambda text: None)


@pytest.fixture
def failed_unit(tmp_path, monkeypatch):
    def make(polkit_says, systemctl=""):
        Program(tmp_path, "pkcheck", f"sys.exit({polkit_says})")
        program = Program(tmp_path, "systemctl", systemctl)
        monkeypatch.setenv("PATH", str(tmp_path))
        monkeypatch.setattr(os, "geteuid", lambda: 1000)
        monkeypatch.setattr(Control, "read", lambda _: {"ActiveState": "failed", "Job": 0})
        unit = Control(Manager("system", Path("/run"), ""), "api.service")
        return unit, lambda: [call[3] for call in program.calls]

    return make


@pytest.mark.parametrize(
    ("polkit_says", "verbs"),
    [(YES, ["reset-failed", "restart"]), (ONLY_WITH_A_PASSWORD, ["restart"])],
)
def test_a_rule_for_every_unit_or_for_just_this_one_allows_a_restart(
    failed_unit, polkit_says, verbs
):
    unit, tried = failed_unit(polkit_says)
    assert len(unit.launch_steps("restart")) == len(verbs) and tried() == []
    unit.launch(WORK, "restart")
    assert tried() == verbs


def test_a_denial_is_a_refusal_with_the_command_and_leaves_the_unit_failed(failed_unit):
    unit, tried = failed_unit(ONLY_WITH_A_PASSWORD, DENIAL)
    with pytest.raises(Refused) as refused:
        unit.launch(WORK, "restart")
    assert refused.value.command == "sudo systemctl restart api.service"
    assert tried() == ["restart"]


def test_without_polkit_the_preview_refuses(failed_unit):
    unit, _ = failed_unit(NO_POLKIT)
    with pytest.raises(Refused, match="needs root"):
        unit.launch_steps("restart")
