"""A system and a pane are added to a copy of the package, and none of its files is edited."""

import importlib
import shutil
from textwrap import dedent

import pytest

from notgreen.moved import NOW_IN
from tests.support import NOTGREEN, ROOT, Home
from tests.support.terminal import terminal

# The system uses the import paths of the first release, which must go on working.
ADDED = {
    "model/panes/weather.py": """
        from notgreen.model.pane_spec import PaneSpec, states

        PANE = PaneSpec(
            title="Weather", key="Z", position=5000, states=states(fail={"iced": "It is frozen."})
        )
    """,
    "rules/weather.py": """
        from notgreen.readings.weather import Roof

        def judge(readings, moment):
            for roof in readings.of(Roof):
                yield roof.finding("iced", says="fine", really=f"It is {roof.degrees} degrees.")
    """,
    "readings/weather.py": """
        from notgreen.readings.base import Reading

        class Roof(Reading, kw_only=True):
            pane: str = "weather"
            degrees: int
    """,
    "systems/sky/__init__.py": """
        from notgreen.systems.discovery import pane_probes

        def discover(scope):
            return pane_probes(__name__, scope)
    """,
    "systems/sky/weather.py": """
        from notgreen.model.calls import call
        from notgreen.model.probes import Outcome, Probe
        from notgreen.readings.weather import Roof

        def probes(scope):
            return [Probe(name="roof", panes=("weather",), read=call(read))]

        def read(scope):
            return Outcome(readings=[Roof(system="sky", owner="", subject="roof", degrees=-4)])
    """,
}


@pytest.fixture
def package(tmp_path, monkeypatch):
    copy = Home(shutil.copytree(ROOT / "console/notgreen", tmp_path / "outside/notgreen"))
    for name, text in ADDED.items():
        copy.write(name, dedent(text))
    monkeypatch.setenv("PYTHONPATH", str(copy.path.parent))
    return copy


def run(home, *words):
    return home.run(*words, new_process=True)


def test_they_appear_in_the_json_and_in_the_commands_help(home, package):
    done = run(home, "check", "--json", "--only", "weather")
    assert done.returncode == 2 and '"id":"weather/sky/roof"' in done.stdout
    assert "It is -4 degrees." in done.stdout
    assert "weather" in run(home, "check", "--help").stdout


@pytest.mark.slow
def test_they_appear_in_the_console_and_in_its_help(home, package):
    with terminal(NOTGREEN) as window:
        window.wait_for("It is -4 degrees.")
        window.press("Z")
        window.press(":")
        for letter in "weather":
            window.press(letter)
        window.wait_for("the Weather pane")
        window.press("Escape")
        window.press("?")
        window.wait_for("Help")
        window.press("G")
        window.wait_for("iced")


@pytest.mark.parametrize("keeps_another", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_misnamed_pane_module_is_an_error(home, package, keeps_another):
    (package / "systems/sky/weather.py").rename(package / "systems/sky/wether.py")
    if keeps_another:
        package.write("systems/sky/jobs.py", "\ndef probes(scope):\n    return []\n")
    done = run(home, "check", "--json", "--only", "jobs")
    assert done.returncode == 3
    assert "notgreen.systems.sky.wether has probes, but feeds no pane" in done.stdout


@pytest.mark.slow
def test_a_read_that_returns_no_outcome_is_an_error(home, package):
    reader = package / "systems/sky/weather.py"
    reader.write_text(reader.read_text().replace("return Outcome(", "return dict("))
    done = run(home, "check", "--json", "--only", "weather")
    assert done.returncode == 3 and "did not return an Outcome" in done.stdout


@pytest.mark.parametrize("old", NOW_IN)
def test_an_old_import_path_gives_the_very_same_things(old):
    was = vars(importlib.import_module(old))
    for path in NOW_IN[old]:
        now = importlib.import_module(f"notgreen.{path}")
        own = [n for n, v in vars(now).items() if getattr(v, "__module__", "") == now.__name__]
        assert own and all(was[name] is vars(now)[name] for name in own if name[0] != "_")
