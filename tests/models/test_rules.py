import pytest

from notgreen.config import Config
from notgreen.model.past import Past
from notgreen.readings.models import ConfiguredModel, Listing, Served
from notgreen.rules.base import Moment, Readings
from notgreen.rules.models import judge
from notgreen.rules.models.names import find
from notgreen.toolkit.sessions.conversations import is_own_server

WHERE = {"system": "openclaw", "owner": ""}


@pytest.mark.parametrize(
    ("asked", "loaded", "same"),
    [
        ("qwen3.6-27b", "Qwen3.6-27B-UD-Q4_K_XL.gguf", True),
        ("qwen3.6:27b", "Qwen3.6-27B-Instruct-IQ4_XS-00001-of-00002.gguf", True),
        ("qwen3.6-27b", "unsloth/Qwen3.6-27B-GGUF:Q8_0", True),
        ("qwen3.6-27b", "Qwen_Qwen3.6-27B-bf16.gguf", True),
        ("/srv/models/smol.gguf", "smol.gguf", True),
        ("local-model", "smol.gguf", True),
        ("qwen3.6-27b", "Qwen3.6-9B-Q4_K_M.gguf", False),
        ("qwen3.6-27b", "Qwen3.6-27B-Coder-Q4_K_M.gguf", False),
        ("qwen3.6-27b-q8_0", "Qwen3.6-27B-Q2_K.gguf", False),
        ("qwen3-6b", "qwen3.6b.gguf", False),
        ("qwen3", "qwen3.6-27b.gguf", False),
    ],
)
def test_a_name_stands_for_a_file_however_that_is_packaged(asked, loaded, same):
    listing = Listing(**WHERE, subject="", url="", kind="llama.cpp", models=[Served(name=loaded)])
    assert bool(find(asked, listing)) is same


@pytest.mark.parametrize(
    ("url", "own"),
    [
        ("http://192.168.1.9:8080", True),
        ("http://100.101.102.103", True),
        ("http://gpu-box:11434", True),
        ("https://gpu.tail1234.ts.net", True),
        ("https://api.example.com/v1", False),
    ],
)
def test_a_public_address_is_taken_for_a_paid_one(url, own):
    assert is_own_server(url) is own


@pytest.mark.parametrize(
    ("samples", "state"),
    [([], "loading"), ([(0, 1)], "unreachable"), ([(0, 1), (100, 0), (900, 1)], "loading")],
)
def test_loading_is_a_fault_only_once_it_has_lasted(samples, state):
    model = ConfiguredModel(**WHERE, subject="m", name="m", origin="", server="s", used_by=["main"])
    listing = Listing(**WHERE, subject="s", url="s/v1/models", trouble="loading")
    moment = Moment(now=1000, config=Config(), past=Past({(model.id, "loading"): samples}))
    assert [row.state for row in judge(Readings([model, listing]), moment)] == [state]
