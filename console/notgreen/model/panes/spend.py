"""What each agent used in the last 24 hours."""

from notgreen.model.pane_spec import Column, PaneSpec, states

PANE = PaneSpec(
    title="Spend",
    key="$",
    position=110,
    name_title="AGENT",
    columns=(
        Column("COST, 24 H", "dollars", "cost"),
        Column("TOKENS", "tokens", "tokens"),
        Column("CALLS", "number", "calls"),
        Column("OF LIMIT", "gauge"),
        Column("TREND", "trend", spare=True),
    ),
    states=states(
        fail={"over-budget": "In the last 24 hours it used more than the limit that you set."},
        warn={
            "runaway": "In the last 24 hours it cost several times what it usually does.",
            "idle-burn": "It spends money on heartbeats and jobs that deliver nothing.",
        },
        idle={"unused": "No model answered it in the last 24 hours."},
        ok={"ok": "Nothing is unusual in what it used in the last 24 hours."},
    ),
)
