import time

import pytest

from notgreen.model.events import Events
from notgreen.model.evidence import Evidence
from notgreen.ui.kiosk import KioskApp
from notgreen.ui.masking import masked_key
from tests.ui.fake_box import FakeBox, agent, event, row, shown


async def test_it_turns_the_pages_of_its_problems():
    rows = [row(f"unit-{n}", "failed") for n in range(10)]
    rows += [row(f"job-{n}", "failing", "jobs") for n in range(10)] + [row("/", "ok", "mounts")]
    async with shown(FakeBox(rows), kind=KioskApp, config='[kiosk]\nrotate = "200ms"') as ui:
        assert "FAIL: 20 fail" in ui.text and "████" in ui.text and "ago" in ui.text
        for text in ("job-9", "unit-9", "job-9"):
            await ui.sees(text)
            assert "Mounts" not in ui.text


async def test_it_turns_stale_and_recovers():
    box = FakeBox([row("steady")], agents=[agent("main")])
    async with shown(box, kind=KioskApp, config='[console]\nstale_after = "200ms"') as ui:
        await ui.sees("STALE: nothing was read")
        assert "1 ok" not in ui.text and "answering" not in ui.text
        box.alive_at = time.time() + 60
        await ui.sees("answering")


async def test_it_starts_reading_again_after_the_engine_has_failed():
    box = FakeBox([row("steady")])
    working = box.run

    async def fail_once(on_report):
        box.run = working
        raise OSError("out of descriptors")

    box.run = fail_once
    async with shown(box, kind=KioskApp) as ui:
        await ui.sees("STALE")
        await ui.sees("OK: 0 fail")


async def test_it_shows_no_quoted_text_and_no_peer():
    private = {"quote": "the code is 4417", "evidence": Evidence(remedy="Tell alice.")}
    rows = [
        row("agent:main:irc:dm:alice", "pinned", "sessions", **private),
        row("sync", "failing", "jobs", **private),
    ]
    rows.append(row("agent:main:telegram:direct:4417", "unanswered", "chats"))
    box = FakeBox(rows)
    gone = event("main:irc:dm:alice", 5, "chats", text="agent:main:irc:dm:alice got no answer.")
    box.happened = Events(events=[gone])
    async with shown(box, (140, 40), kind=KioskApp) as ui:
        await ui.sees("got no answer")
        assert "main:irc:dm:•••" in ui.text and "main:telegram:direct:•••" in ui.text
        assert "alice" not in ui.text and "4417" not in ui.text


@pytest.mark.parametrize(
    ("key", "masked"),
    [
        ("agent:main:main", "agent:main:main"),
        ("agent:ops:whatsapp:direct:+15550100", "agent:ops:whatsapp:direct:•••"),
        (
            "agent:ops:matrix:channel:!room:example.org:thread:7",
            "agent:ops:matrix:channel:•••:thread:•••",
        ),
        ("bob@example.org", "•••"),
    ],
)
def test_only_words_that_name_nobody_survive_in_a_session_key(key, masked):
    assert masked_key(key) == masked


@pytest.mark.parametrize("allowed", [True, False])
async def test_quitting_can_be_ruled_out(allowed):
    config = f"[kiosk]\nallow_quit = {str(allowed).lower()}"
    async with shown(FakeBox([row("steady")]), kind=KioskApp, config=config) as ui:
        await ui.press("ctrl+q", "q")
        assert (ui.app.return_code == 0) == allowed
