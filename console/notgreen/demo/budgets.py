"""Notes that have outgrown their budgets, and a memory so full that it refused a write."""

import itertools
import json

from notgreen.demo.chats import HERMES_SCHEMA
from notgreen.demo.stage import AGENTS, DAY, HOUR, Stage
from notgreen.text.counting import ENTRY_DELIMITER

_HOSTS = ("lanbox", "nas", "router", "greenhouse pi", "media box", "build runner", "laptop")
_CHORES = (
    "is patched on the first Sunday of the month, after the backup has finished",
    "keeps its logs for two weeks; anything older is on the NAS under /archive",
    "draws its power from the small UPS, which lasts about eleven minutes",
    "has a fixed lease in the router, so its address survives a reinstall",
    "reports its temperature every ten minutes, and a gap of an hour means trouble",
    "was last restored from backup in August, which took a little under an hour",
    "needs its clock checked after a power cut, or the certificates look expired",
    "is left alone between midnight and four, while the nightly jobs are running",
    "answers on the management network only, through the jump host",
)
_CUT_LINES = (
    "- The spare key to the server cupboard is with the neighbour at number 12.",
    "- Never reboot the NAS while the journal sync is running: it corrupts the manifest.",
    "- Invoices go to the accountant by the 5th, as one PDF for each supplier.",
)
_SMALL_FILES = {
    "SOUL.md": "# Soul\n\nBe brief. Say what you checked, and say when you are guessing.\n",
    "IDENTITY.md": "# Identity\n\nYou are the {agent} agent of a small home lab.\n",
    "USER.md": "# User\n\nWorks mornings, prefers metric units, and reads on a phone.\n",
    "AGENTS.md": "# Rules\n\n- Search memory before you answer.\n- Ask before deleting anything.\n",
}
_REFUSED = "The garage door code changes in January."


def plant(stage: Stage) -> None:
    for agent in AGENTS:
        for name, text in _SMALL_FILES.items():
            stage.write(stage.workspace(agent) / name, text.format(agent=agent))
    notes = _notes(23_000 if stage.everything else 11_000)
    middle = len(notes) * 7 // 10
    notes[middle:middle] = _CUT_LINES
    stage.write(stage.workspace("main") / "MEMORY.md", _page(notes))
    if stage.everything:
        tools = "The printer is called attic-laser. Deploy with `make ship`, never by hand."
        stage.write(stage.workspace("main") / "TOOLS.md", f"# Tools\n\n{tools}\n")
    stage.write(stage.workspace("research") / "MEMORY.md", _page(_notes(18_400)))
    stage.write(stage.workspace("ops") / "MEMORY.md", _page(_notes(3_100)))
    _plant_hermes(stage)
    claude = stage.home / ".claude"
    stage.write(claude / "CLAUDE.md", "Run the tests before every commit.\n")
    stage.write(claude / "projects/-home-demo-atlas/memory/MEMORY.md", _page(_notes(4_000)))


def _plant_hermes(stage: Stage) -> None:
    memories = stage.hermes / "memories"
    entries = [f"The {_HOSTS[n % 7]} {_CHORES[n % 9]}." for n in range(25)]
    stage.write(memories / "MEMORY.md", _filled(entries, 2200))
    likes = ("Prefers short answers.", "Lives in UTC+1.", "Wants a warning before any restart.")
    stage.write(memories / "USER.md", ENTRY_DELIMITER.join(likes))
    stage.write(stage.hermes / "SOUL.md", _SMALL_FILES["SOUL.md"])
    error = "Memory at 2,200/2,200 chars. Adding this entry (40 chars) would exceed the limit."
    _remember(stage, "logs", 5 * DAY, entries[1], {"success": True})
    _remember(stage, "garage", 2 * DAY + 3 * HOUR, _REFUSED, {"success": False, "error": error})


def _remember(stage: Stage, session: str, age: float, fact: str, told: object) -> None:
    arguments = json.dumps({"action": "add", "target": "memory", "content": fact})
    calls = json.dumps([{"id": "call_1", "function": {"name": "memory", "arguments": arguments}}])
    messages = (
        ("user", f"Remember this: {fact}", None, None, None),
        ("assistant", "", calls, None, None),
        ("tool", json.dumps(told), None, "call_1", "memory"),
        ("assistant", "Noted.", None, None, None),
    )
    began = stage.now - age
    with stage.database(stage.hermes / "state.db", HERMES_SCHEMA) as db:
        db.execute(
            "INSERT INTO sessions (id, source, started_at) VALUES (?, 'cli', ?)", [session, began]
        )
        db.executemany(
            """INSERT INTO messages (session_id, timestamp, role, content, tool_calls,
                tool_call_id, tool_name) VALUES (?, ?, ?, ?, ?, ?, ?)""",
            [(session, began + 2 * step, *message) for step, message in enumerate(messages)],
        )


def _notes(chars: int) -> list[str]:
    lines: list[str] = []
    for number in itertools.count():
        if chars <= 0:
            break
        lines.append(f"- Week {number // 6 + 1}: the {_HOSTS[number % 7]} {_CHORES[number % 9]}.")
        chars -= len(lines[-1]) + 1
    return lines


def _page(notes: list[str]) -> str:
    return "\n".join(["# Memory", "", *notes, ""])


def _filled(entries: list[str], cap: int) -> str:
    """As many as fit, and a last one that takes exactly what is left."""
    while len(text := ENTRY_DELIMITER.join([*entries, "Router serial: "])) > cap - 6:
        entries.pop()
    return text + ("7F3A-91C4-" * 12)[: cap - len(text)]
