"""The liveness of claude-mem's worker."""

import json
import os
import shutil


def test_a_worker_is_stopped_running_hung_or_crashed(worker, look):
    def seen():
        row = look(pane="units")["worker"]
        return row.state, row.says

    assert seen() == ("stopped", "stopped")
    (worker.data / ".worker-clean-shutdown").touch()
    assert "stopped on request" in look(pane="units")["worker"].really
    process = worker.start()
    assert seen() == ("running", "running")
    process.suspend()
    assert seen() == ("down", "running")
    worker.kill()
    assert "It crashed or was killed" in look(pane="units")["worker"].really

    pid_file = worker.data / "worker.pid"
    reused = {"pid": os.getpid(), "startedAt": "2001-01-01T00:00:00.000Z"}
    pid_file.write_text(json.dumps(json.loads(pid_file.read_text()) | reused))
    assert look(pane="units")["worker"].facts["pid"] is None
    assert not look(pane="units", at=1e9)


def test_a_copy_does_not_borrow_the_live_workers_health(worker, look, tmp_path):
    worker.start()
    shutil.copytree(worker.data, tmp_path / "copy/.claude-mem")
    assert look("--home", tmp_path / "copy", pane="units")["worker"].state == "unwatched"


def test_the_running_workers_own_variables_beat_its_settings(worker, look):
    worker.start(CLAUDE_MEM_CHROMA_ENABLED="false")
    assert {row.state for row in look().values()} == {"off"}
