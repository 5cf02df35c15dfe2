"""Container images made from local files, with the paths, users and variables of the official ones.

Inside are busybox and the shell scripts of `stand_ins/`. The real gateways would take hours to
start under emulation."""

import hashlib
import io
import json
import re
import subprocess
import tarfile
from pathlib import Path

from tests.box.image import HERE, SYSTEM

BUSYBOX = "docker.io/library/busybox:latest"
OPENCLAW = "docker.io/openclaw/openclaw:latest"
HERMES = "docker.io/nousresearch/hermes-agent:latest"
_S6 = ("svscan", "supervise", "svstat", "svc", "setuidgid", "envuidgid", "applyuidgid")


def busybox():
    return _image(BUSYBOX, {"Env": ["PATH=/bin"]}, {}, "nobody", 65534, "/nonexistent")


def openclaw():
    files = {
        "usr/local/bin/node": HERE / "stand_ins/node",
        "usr/bin/tini": SYSTEM / "usr/bin/tini-static",
        "app/dist/index.js": b"",
        "app/package.json": b'{"name": "openclaw", "version": "2026.9.6"}',
    }
    config = {
        "User": "node",
        "WorkingDir": "/app",
        "Env": ["PATH=/usr/local/bin:/usr/bin:/bin"],
        "Entrypoint": ["tini", "-s", "--"],
        "Cmd": ["node", "dist/index.js", "gateway"],
    }
    return _image(OPENCLAW, config, files, "node", 1000, "/home/node")


def hermes():
    files = {
        "init": HERE / "stand_ins/init",
        "opt/hermes/bin/hermes": HERE / "stand_ins/hermes",
        "etc/nsswitch.conf": b"passwd: files\ngroup: files\n",
    }
    for program in ["flock", *(f"s6-{name}" for name in _S6)]:
        files[f"usr/bin/{program}"] = SYSTEM / "usr/bin" / program
        for library in re.findall(r"/\S+", _output("ldd", f"/usr/bin/{program}").decode()):
            files[library[1:]] = _output("cat", library)
    config = {
        "WorkingDir": "/opt/hermes",
        "Env": ["PATH=/opt/hermes/bin:/command:/usr/bin:/bin", "HERMES_HOME=/opt/data"],
        "Entrypoint": ["/init"],
        "Cmd": ["gateway", "run"],
    }
    return _image(HERMES, config, files, "hermes", 10000, "/opt/data")


def _image(name, config, files, user, uid, home):
    """An archive for `docker load` or `podman load`."""
    files = files | {
        "bin/busybox": SYSTEM / "usr/bin/busybox",
        "etc/passwd": f"root:x:0:0::/:/bin/sh\n{user}:x:{uid}:{uid}::{home}:/bin/sh\n".encode(),
        "etc/group": f"root:x:0:\n{user}:x:{uid}:\n".encode(),
    }
    applets = set(_output("busybox", "--list").decode().split()) - {"busybox"}
    links = {f"bin/{applet}": "busybox" for applet in sorted(applets)}
    links |= {f"command/{Path(path).name}": f"/{path}" for path in files if "/s6-" in path}
    layer = _tar(files, links, folders={"tmp": uid, "run": 0, home[1:]: uid})
    described = {
        "architecture": "amd64",
        "os": "linux",
        "config": config,
        "rootfs": {"type": "layers", "diff_ids": [f"sha256:{hashlib.sha256(layer).hexdigest()}"]},
    }
    manifest = [{"Config": "config.json", "RepoTags": [name], "Layers": ["layer.tar"]}]
    texts = {"manifest.json": manifest, "config.json": described}
    return _tar({"layer.tar": layer} | {n: json.dumps(t).encode() for n, t in texts.items()})


def _tar(files, links=None, folders=None):
    def add(name, content=b"", **fields):
        entry = tarfile.TarInfo(name)
        for field, value in {"mode": 0o755, "size": len(content), **fields}.items():
            setattr(entry, field, value)
        archive.addfile(entry, io.BytesIO(content))

    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as archive:
        for name, uid in (folders or {}).items():
            add(name, type=tarfile.DIRTYPE, uid=uid, gid=uid)
        for name, source in files.items():
            add(name, source if isinstance(source, bytes) else source.read_bytes())
        for name, target in (links or {}).items():
            add(name, type=tarfile.SYMTYPE, linkname=target)
    return packed.getvalue()


def _output(*command):
    return subprocess.check_output(["chroot", SYSTEM, *command])
