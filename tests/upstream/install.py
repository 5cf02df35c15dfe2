"""Install the real programs: `python -m tests.upstream.install [name...]`.

Each goes into its own folder under $NOTGREEN_UPSTREAM. A marker is written when an install has
finished, so a second run skips it and an interrupted one starts again from an empty folder.
"""

import argparse
import fcntl
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(os.environ.get("NOTGREEN_UPSTREAM") or "~/.cache/notgreen-upstream").expanduser()
ROOT = ROOT.resolve()

CHAT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
EMBEDDING_MODEL = "Xenova/all-MiniLM-L6-v2"
GGUF = ROOT / "gguf" / "smol-135m-f16.gguf"


def run(*command, cwd=None, env=None):
    path = f"{ROOT / 'node' / 'bin'}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(
        [str(part) for part in command],
        cwd=cwd,
        env={**os.environ, "PATH": path, "DO_NOT_TRACK": "1", **(env or {})},
        stdin=subprocess.DEVNULL,
        check=True,
    )


def conda(folder, spec):
    if not shutil.which("micromamba"):
        sys.exit(f"micromamba must be on PATH to install {spec}")
    run(
        "micromamba",
        "create",
        "-qy",
        "-p",
        folder,
        "--override-channels",
        "-c",
        "conda-forge",
        spec,
    )


def venv(folder, *packages):
    run(sys.executable, "-m", "venv", folder)
    run(folder / "bin" / "pip", "install", "-q", "--disable-pip-version-check", *packages)


def npm(folder, *args):
    run("npm", "install", "--prefix", folder, "--no-audit", "--no-fund", "--loglevel=error", *args)


def download(model, folder, *files):
    run(ROOT / "model-tools" / "bin" / "hf", "download", model, *files, "--local-dir", folder)


def node(folder):
    conda(folder, "nodejs>=24.16,<25")


def hermes(folder):
    venv(folder, "hermes-agent[mcp]==0.19.0", "python-telegram-bot[webhooks]==22.6")


def openclaw(folder):
    # The dependencies' install scripts fetch binaries that a gateway on loopback does not need.
    npm(folder, "--global", "--ignore-scripts", folder.name.replace("-", "@", 1))
    package = folder / "lib" / "node_modules" / "openclaw"
    home = folder / "install-home"  # the script tidies the state directory it finds
    home.mkdir()
    clean = [f"-u{name}" for name in os.environ if name.startswith("OPENCLAW_")]
    script = "scripts/postinstall-bundled-plugins.mjs"
    run("env", *clean, "node", script, cwd=package, env={"HOME": str(home)})
    shutil.rmtree(home)


def model_tools(folder):
    venv(folder, "huggingface_hub", "gguf", "numpy")


def minilm(folder):
    """The embedding model, laid out as Chroma would leave it after its own download."""
    files = "config.json tokenizer.json tokenizer_config.json special_tokens_map.json vocab.txt"
    download(EMBEDDING_MODEL, folder / "onnx", "onnx/model.onnx", *files.split())
    (folder / "onnx" / "onnx" / "model.onnx").rename(folder / "onnx" / "model.onnx")


def uv_env(folder):
    """Makes the worker's `uvx chroma-mcp` use the Python and the cache of the install."""
    return {
        "UV_CACHE_DIR": str(folder / "cache"),
        "UV_CONSTRAINT": str(folder / "constraints.txt"),
        "UV_PYTHON_DOWNLOADS": "never",
        "CLAUDE_MEM_PYTHON_VERSION": str(folder / "bin" / "python"),
    }


def chroma_mcp(folder):
    """Run the command that the worker runs, once, so that it works offline afterwards."""
    venv(folder, "uv")
    # chroma-mcp holds mcp at a release that cannot be imported with a newer pydantic.
    (folder / "constraints.txt").write_text("pydantic<2.12\n")
    uvx = [folder / "bin" / "uvx", "--quiet", "--python", folder / "bin" / "python"]
    packages = [
        "--with",
        "onnxruntime>=1.20",
        "--with",
        "protobuf<7",
        "--from",
        "chroma-mcp==0.2.6",
    ]
    run(*uvx, *packages, "chroma-mcp", "--help", env=uv_env(folder))


def claude_mem(folder):
    npm(folder, "claude-mem@13.25.3", "bun", "zod", "shell-quote")


def claude_code(folder):
    npm(folder, "@anthropic-ai/claude-code@2.1.358")


def own_memory(folder):
    venv(folder, "-r", Path(__file__).parents[2] / "examples/own-memory/requirements.txt")


def llama(folder):
    conda(folder, "llama.cpp=*=cpu*")


def ollama(folder):
    conda(folder, "ollama=0.24.0=cpu*")


def gguf(folder):
    source = folder / "source"
    files = "config.json tokenizer.json tokenizer_config.json model.safetensors"
    download(CHAT_MODEL, source, *files.split())
    converter = Path(__file__).with_name("to_gguf.py")
    run(ROOT / "model-tools" / "bin" / "python", "-I", converter, source, GGUF)
    shutil.rmtree(source)


# name: (installer, what it needs first)
RECIPES = {
    "node": (node, []),
    "hermes": (hermes, []),
    "openclaw-2026.9.6": (openclaw, ["node"]),
    "openclaw-2026.7.1": (openclaw, ["node"]),
    "model-tools": (model_tools, []),
    "minilm": (minilm, ["model-tools"]),
    "chroma-mcp": (chroma_mcp, []),
    "claude-mem": (claude_mem, ["node", "minilm", "chroma-mcp"]),
    "claude-code": (claude_code, ["node"]),
    "own-memory": (own_memory, ["minilm"]),
    "gguf": (gguf, ["model-tools"]),
    "llama": (llama, ["gguf"]),
    "ollama": (ollama, ["gguf"]),
}


def marker(name):
    return ROOT / f"{name}.done"


def installed(name):
    """The folder of a finished install. A missing program is an error, so no test skips quietly."""
    for need in RECIPES[name][1]:
        installed(need)
    if not marker(name).exists():
        raise RuntimeError(f"{name} is not installed: run python -m tests.upstream.install {name}")
    return ROOT / name


def install(name):
    installer, needs = RECIPES[name]
    for need in needs:
        install(need)
    ROOT.mkdir(parents=True, exist_ok=True)
    with (ROOT / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if marker(name).exists():
            return
        print(f"installing {name}", flush=True)
        began = time.monotonic()
        shutil.rmtree(ROOT / name, ignore_errors=True)
        installer(ROOT / name)
        marker(name).touch()
        print(f"installed {name} in {time.monotonic() - began:.0f} s", flush=True)


def main():
    parser = argparse.ArgumentParser(description="Install the real programs for tests/upstream.")
    parser.add_argument("names", nargs="*", metavar="name", help=", ".join(RECIPES))
    names = parser.parse_args().names or list(RECIPES)
    if unknown := [name for name in names if name not in RECIPES]:
        parser.error(f"unknown: {', '.join(unknown)}; choose from {', '.join(RECIPES)}")
    for name in names:
        install(name)


if __name__ == "__main__":
    main()
