"""The rule for a skill, plugin, MCP server or hook."""

from notgreen.model.evidence import Evidence
from notgreen.model.findings import Finding
from notgreen.readings.setup import KIND_NAMES, Extension


def judge_extension(extension: Extension) -> Finding:
    status = extension.status
    reason = None if status.state == "loaded" else status.reason
    return extension.finding(
        status.state,
        says="disabled" if status.state == "off" else "installed",
        really=f"The {KIND_NAMES[extension.kind]} {extension.subject} {status.reason}.",
        facts={
            "kind": extension.kind,
            "reason": ": ".join(filter(None, [reason, status.error])) or None,
        },
        quote=status.error,
        cause=extension.config_id or None,
        evidence=Evidence(
            says_from=extension.declared_in,
            really_from=extension.really_from or extension.declared_in,
            remedy=status.remedy,
            command=extension.command,
        ),
    )
