"""A real llama.cpp server with SmolLM2-135M-Instruct."""

from tests.upstream.install import GGUF, installed
from tests.upstream.program import Program


class LlamaServer(Program):
    """`args` go to `llama-server`. Pass `model=None` with `--models-dir` for a router."""

    def __init__(self, home, *args, model=GGUF):
        super().__init__(home, ["llama-server"], [installed("llama") / "bin"])
        self.args = list(args)
        self.model = model

    def start(self):
        args = ["--offline", "--no-ui", "--host", "127.0.0.1", "--port", self.port]
        if self.model:
            args += ["-m", self.model]
        if not {"-c", "--ctx-size"} & set(self.args):
            args += ["-c", 2048]
        if not {"-t", "--threads"} & set(self.args):
            args += ["-t", 1]  # its threads spin while they wait, which crawls on a busy machine
        return self.serve(*args, *self.args, ready=lambda: self.answers("/health"))
