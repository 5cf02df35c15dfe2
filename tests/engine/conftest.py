import pytest
from msgspec.structs import replace

from tests.support import ROOT
from tests.support.live import plan_for


@pytest.fixture
def plan(home, monkeypatch):
    """Makes a plan that reads only the given probes."""
    monkeypatch.setenv("PYTHONPATH", str(ROOT))

    def make(*probes, config='[refresh]\ndeadline = "500ms"', flags=()):
        home.configure(config)
        saved_files = plan_for("--only", "jobs", "--now", "2026-12-25T00:00:00Z", *flags)
        return replace(saved_files, scripted=probes)

    return make
