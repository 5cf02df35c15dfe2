"""Stands in for `openclaw gateway call`: changes the store as the gateway does, and gives the
replies recorded from it. The files `reply` and `hold` in the state folder override and delay it."""

import json
import os
import sqlite3
import sys
import time
from pathlib import Path

state = Path(os.environ["OPENCLAW_STATE_DIR"])
while (state / "hold").exists():
    time.sleep(0.02)
if (state / "reply").exists():
    print((state / "reply").read_text())
    sys.exit()

params = json.loads(sys.argv[sys.argv.index("--params") + 1])
if sys.argv[3] == "agent":
    if not (state / "forgetful").exists():
        (state / "workspace/memory").mkdir(parents=True)
        (state / "workspace/memory/today.md").write_text("The NAS is at 61%.")
    print(json.dumps({"status": "ok", "summary": "completed"}))
    sys.exit()
key, keep = params["key"], params.get("maxLines")
db = sqlite3.connect(state / "agents/main/agent/openclaw-agent.sqlite")
query = "SELECT entry_json FROM session_nodes WHERE session_key = ?"
entry = json.loads(db.execute(query, [key]).fetchone()[0])
reply = {"ok": True, "key": key, "compacted": True}
if sys.argv[3] == "sessions.patch":
    del entry["providerOverride"], entry["modelOverride"]
    entry["modelOverrideSource"] = "default"
    reply = {"ok": True, "entry": entry}
elif sys.argv[3] == "sessions.reset":
    entry |= {"sessionStartedAt": time.time() * 1000, "totalTokens": 0}
    reply = {"ok": True, "key": key, "entry": entry}
elif keep:
    db.execute(
        """DELETE FROM transcript_events WHERE session_id = :id AND seq > 0 AND seq <=
            (SELECT max(seq) + 1 - :keep FROM transcript_events WHERE session_id = :id)""",
        {"id": entry["sessionId"], "keep": keep},
    )
    del entry["totalTokens"]
else:
    entry |= {"compactionCount": 1, "totalTokensFresh": False}
db.execute(
    "UPDATE session_nodes SET entry_json = ? WHERE session_key = ?", [json.dumps(entry), key]
)
db.commit()
print(json.dumps(reply))
