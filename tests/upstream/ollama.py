"""A real Ollama server with SmolLM2-135M-Instruct."""

import struct

from tests.upstream.install import GGUF, installed
from tests.upstream.program import Program

_WINDOW_KEY = b"llama.context_length"


class Ollama(Program):
    """It starts with no model: `create` makes one."""

    def __init__(self, home):
        super().__init__(home, ["ollama"], [installed("ollama") / "bin"])
        self.env |= {"OLLAMA_HOST": f"127.0.0.1:{self.port}", "OLLAMA_NO_CLOUD": "1"}

    def start(self):
        return self.serve("serve", ready=lambda: self.answers("/api/version"))

    def create(self, name, *lines, source=GGUF):
        """`lines` go into the Modelfile. `source` is a file, or a model made earlier."""
        modelfile = self.home / "Modelfile"
        modelfile.write_text("\n".join([f"FROM {source}", "PARAMETER num_thread 1", *lines]))
        self.cli("create", name, "-f", modelfile)

    def weights_trained_for(self, tokens):
        """A copy of the weights whose header claims this context size."""
        weights = bytearray(GGUF.read_bytes())
        value_at = weights.index(_WINDOW_KEY) + len(_WINDOW_KEY) + 4  # after the value's type
        struct.pack_into("<I", weights, value_at, tokens)
        path = self.home / f"trained-for-{tokens}.gguf"
        path.write_bytes(weights)
        return path

    def load(self, name, window=None, **request):
        options = {"num_ctx": window} if window else {}
        self.post("/api/chat", {"model": name, "options": options, **request}).raise_for_status()

    def loaded(self):
        return {each["name"]: each for each in self.get("/api/ps").json()["models"]}
