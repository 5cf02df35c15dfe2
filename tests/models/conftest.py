import socket
from contextlib import ExitStack

import pytest

from tests.support.stand_ins import http_server


@pytest.fixture
def serve():
    with ExitStack() as stack:
        yield lambda routes: stack.enter_context(http_server(routes))


@pytest.fixture
def dead_url():
    """Gives addresses whose ports we hold, and on which nothing listens."""
    with ExitStack() as stack:

        def hold():
            held = stack.enter_context(socket.socket())
            held.bind(("127.0.0.1", 0))
            return f"http://127.0.0.1:{held.getsockname()[1]}"

        yield hold
