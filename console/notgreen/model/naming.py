"""What a row is called, wherever a person reads it."""

from notgreen.model.agents import Agent
from notgreen.model.findings import Finding

_PLAIN_OWNERS = ("default", "system", "user")


def name_of(row: Finding) -> tuple[str, str]:
    """What the row is, and what tells it from its namesakes."""
    subject, owner = row.subject, row.owner
    if owner in _PLAIN_OWNERS:
        owner = row.system if owner == "default" else ""
    if row.pane == "units":
        subject = subject.removesuffix(".service")
    if "source_state" in row.facts:
        owner = ""
    elif subject.startswith("agent:"):
        subject, owner = subject.removeprefix("agent:"), "" if f":{owner}:" in subject else owner
    elif row.pane == "index" and owner:
        subject, owner = owner, subject
    elif row.pane == "recall" and row.system == "own-config":
        owner = ""
    elif row.pane == "upkeep" or (row.pane == "units" and subject in ("gateway", "worker")):
        subject, owner = f"{row.system} {subject}", "" if owner == row.system else owner
    elif owner == row.subject:
        owner = "" if owner == row.system else row.system
    prefix = f"{row.host}: " if row.host else ""
    return prefix + subject, " ".join(filter(None, (owner, row.place)))


def full_name(row: Finding) -> str:
    name, detail = name_of(row)
    return f"{name} ({detail})" if detail else name


def name_of_agent(agent: Agent) -> str:
    name = f"{agent.name} ({agent.place})" if agent.place else agent.name
    return f"{agent.host}: {name}" if agent.host else name
