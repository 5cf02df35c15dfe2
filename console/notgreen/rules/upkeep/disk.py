"""Cruft, and an index that has outgrown its source."""

import shlex
from typing import Any

from notgreen.config.upkeep import Upkeep
from notgreen.model.evidence import Block, Evidence, Table
from notgreen.model.findings import Finding
from notgreen.readings.upkeep import Cruft, IndexSize, Kind
from notgreen.text.wording import count, size

_NOUNS: dict[Kind, str] = {
    "log": "old log",
    "backup": "old backup",
    "archive": "archive",
    "orphan": "orphan",
    "dump": "debug dump",
}


def judge_cruft(cruft: Cruft) -> Finding:
    kinds = sorted(cruft.totals.items(), key=lambda item: -item[1][1])
    files, total = (sum(amounts[part] for _, amounts in kinds) for part in (0, 1))
    facts: dict[str, Any] = {"files": files, "bytes": total}
    for kind in _NOUNS:
        facts[f"{kind}s"], facts[f"{kind}_bytes"] = cruft.totals.get(kind, (0, 0))
    facts["kept"] = {what.replace(" ", "_"): number for what, (number, _) in cruft.kept.items()}
    blocks: list[Block] = []
    if kinds:
        rows = [[size(each.bytes), _NOUNS[each.kind], each.path] for each in cruft.largest]
        title = "Files" if files == len(rows) else f"The largest of {files:,}"
        blocks.append(Table(title, ["size", "what", "path"], rows))
    if cruft.kept:
        rows = [[what, f"{number:,}", size(used)] for what, (number, used) in cruft.kept.items()]
        blocks.append(Table("Left alone", ["what", "files", "size"], rows))
    evidence = Evidence(really_from=cruft.folder, blocks=blocks)
    if not kinds:
        return cruft.finding(
            "ok", says="", really="There is nothing to tidy.", facts=facts, evidence=evidence
        )
    evidence.says_from = "nothing, since the program neither reports nor removes these"
    evidence.remedy = (
        "Tidy moves them to the trash, and can be undone. Empty the trash to free the space."
    )
    evidence.snippet = shlex.join(["notgreen", "fix", cruft.id, "tidy"])
    evidence.command = shlex.join(["ls", "-lhS", *(each.path for each in cruft.largest[:5])])
    listed = ", ".join(count(number, _NOUNS[kind]) for kind, (number, _) in kinds)
    return cruft.finding(
        "cruft",
        says="nothing",
        really=f"{size(total)} will not be used again: {listed}.",
        facts=facts,
        fixes=["tidy"],
        measures={"bytes": total},
        evidence=evidence,
    )


def judge_index_size(index: IndexSize, limits: Upkeep) -> Finding:
    ratio = index.index_bytes / max(index.source_bytes, 1)
    oversized = (
        ratio > limits.oversized_ratio and index.index_bytes >= limits.oversized_min_mb * 1e6
    )
    really = f"The index takes {size(index.index_bytes)} for a {size(index.source_bytes)} database"
    return index.finding(
        "oversized" if oversized else "ok",
        says="5x is usual",
        really=f"{really}, {ratio:,.0f} times as much." if oversized else f"{really}.",
        facts={
            "index_bytes": index.index_bytes,
            "source_bytes": index.source_bytes,
            "ratio": round(ratio, 1),
        },
        measures={"ratio": round(ratio, 1)},
        evidence=Evidence(
            says_from=index.source_path,
            really_from=index.index_path,
            remedy=index.remedy if oversized else "",
            snippet=index.snippet if oversized else "",
            command=shlex.join(["du", "-sh", index.index_path, index.source_path]),
        ),
    )
