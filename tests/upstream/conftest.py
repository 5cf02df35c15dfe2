from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.upstream.claude_code import ClaudeCode
from tests.upstream.claude_mem import ClaudeMem
from tests.upstream.hermes import Hermes
from tests.upstream.llama import LlamaServer
from tests.upstream.messages_api import MessagesApi
from tests.upstream.model_server import ModelServer
from tests.upstream.ollama import Ollama
from tests.upstream.openclaw import OpenClaw


def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.is_relative_to(Path(__file__).parent):
            item.add_marker(pytest.mark.timeout(1200))  # a test's own mark comes first and wins


@pytest.fixture(scope="session")
def shared_model_server():
    with ModelServer() as server:
        yield server


@pytest.fixture(autouse=True)
def model_server(shared_model_server):
    """The mock behind every OpenClaw and Hermes here, back at its defaults after each test."""
    yield shared_model_server
    shared_model_server.reset()


@pytest.fixture(scope="session")
def openclaw(tmp_path_factory, shared_model_server):
    """A running OpenClaw 2026.9.6 that all tests share: use session keys and jobs of your own."""
    with OpenClaw(tmp_path_factory.mktemp("openclaw"), shared_model_server) as rig:
        yield rig.start()


@pytest.fixture(scope="session")
def openclaw_7_1(tmp_path_factory, shared_model_server):
    """The same for 2026.7.1, which keeps sessions in JSON files."""
    with OpenClaw(tmp_path_factory.mktemp("openclaw-7-1"), shared_model_server, "2026.7.1") as rig:
        yield rig.start()


@pytest.fixture
def claude_mem(tmp_path_factory):
    """A running claude-mem worker with an empty database."""
    with ClaudeMem(tmp_path_factory.mktemp("claude-mem")) as rig:
        yield rig.start()


@pytest.fixture
def hermes(tmp_path_factory, model_server):
    """A fresh Hermes home. Its gateway is not started."""
    with Hermes(tmp_path_factory.mktemp("hermes"), model_server) as rig:
        yield rig


@pytest.fixture
def claude_code(tmp_path_factory):
    """A fresh Claude Code home with one project. Its mock is `claude_code.api`."""
    with MessagesApi() as api, ClaudeCode(tmp_path_factory.mktemp("claude-code"), api) as rig:
        yield rig


@pytest.fixture
def llama_server(tmp_path_factory):
    """`llama_server("--alias", "x")` starts a llama.cpp server and returns it."""
    with ExitStack() as stack:

        def start(*args, **options):
            rig = LlamaServer(tmp_path_factory.mktemp("llama"), *args, **options)
            return stack.enter_context(rig).start()

        yield start


@pytest.fixture
def ollama(tmp_path_factory):
    """A running Ollama with no model."""
    with Ollama(tmp_path_factory.mktemp("ollama")) as rig:
        yield rig.start()
