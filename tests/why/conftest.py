import importlib

import pytest

from tests.support.live import plan_for


@pytest.fixture
def why(home, monkeypatch):
    """Runs one system's searches in this process, and gives the answers by owner."""

    def ask(system, text):
        if home.now:  # a capture is a copy of somebody else's home
            monkeypatch.setenv("HOME", str(home.path.parent))
        scope = plan_for(*(["--home", home.path, "--now", home.now] if home.now else [])).scope
        module = importlib.import_module(f"notgreen.systems.{system}.why")
        steps = [list(search.run(search.scope)) for search in module.searches(scope, text)]
        return {answer.owner: answer for *_, answers in steps for answer in answers}

    return ask
