import re

import pytest

from notgreen.config.loading import parse_config
from notgreen.model.panes import STATES
from scripts import config_reference
from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def test_the_list_of_config_keys_is_up_to_date():
    assert config_reference.PAGE.read_text() == config_reference.page(), "run `make docs`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_configs_load(page):
    text = page.read_text()
    links = re.findall(r"\]\((?!http)([^)#]+)", text)
    assert not [link for link in links if not (page.parent / link).exists()]
    for example in re.findall(r"```toml\n(.*?)```", text, re.DOTALL):
        parse_config(example)


@pytest.mark.parametrize("pane", STATES)
def test_every_state_is_explained(pane):
    text = (ROOT / f"docs/checks/{pane}.md").read_text()
    assert not [state for state in STATES[pane].keys() - {"unknown"} if f"`{state}`" not in text]
