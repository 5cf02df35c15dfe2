"""A Qdrant collection says green for as long as it runs, whatever it has lost."""

from collections.abc import Iterator

from notgreen.model.evidence import Block, Evidence, Lines, Table
from notgreen.model.findings import Finding
from notgreen.readings.qdrant import Collection, CollectionNotAsked
from notgreen.rules.base import Moment, Readings, Trouble, worst
from notgreen.rules.recall.comparisons import commands_of, lists_of_strays
from notgreen.text.wording import count, duration, one_line

_SEND_AGAIN = "Send them again, and have the program that writes check every reply."


def judge(readings: Readings, moment: Moment) -> Iterator[Finding]:
    yield from (_judge(each, moment) for each in readings.of(Collection))
    for skipped in readings.of(CollectionNotAsked):
        yield skipped.finding("off", says="", really="Qdrant is not asked under --now.")


def _judge(collection: Collection, moment: Moment) -> Finding:
    troubles = [*_losses(collection), *_copies(collection), *_unread(collection, moment)]
    troubles += _doubts(collection)
    shown = worst("index", troubles) if troubles else Trouble("ok", _proof(collection))
    others = [trouble for trouble in troubles if trouble is not shown]
    stored, indexed = collection.sides or (None, None)
    holes, traffic = collection.holes, collection.traffic
    gap = (stored.alone if stored else 0) + (holes.missing if holes else 0)
    return collection.finding(
        shown.state,
        says=collection.status,
        really=" ".join(trouble.really for trouble in [shown, *others]),
        also=dict.fromkeys(trouble.state for trouble in others),
        quote=one_line(collection.error),
        facts={
            "points": collection.points,
            "stored": stored.number if stored else None,
            "indexed": stored.number - stored.alone if stored else None,
            "missing": stored.examples if stored else [],
            "orphans": indexed.alone if indexed else None,
            "holes": holes.missing if holes else None,
            "duplicates": collection.duplicates.points if collection.duplicates else None,
            "never_written": _never_written(collection),
            "writes": traffic.writes if traffic else None,
            "searches": traffic.searches if traffic else None,
        },
        measures={"gap": gap},
        evidence=Evidence(
            says_from=collection.origin,
            really_from=f"its points, compared with {stored.origin}" if stored else "its points",
            blocks=_blocks(collection),
            remedy=" ".join(dict.fromkeys(each.remedy for each in [shown, *others])),
            command=_commands(collection),
        ),
    )


def _losses(collection: Collection) -> Iterator[Trouble]:
    stored = collection.sides[0] if collection.sides else None
    if stored and stored.alone:
        records = count(int(stored.number), "record")
        if not collection.points:
            really = f"The collection is empty, and should hold {records}."
            yield Trouble("empty", really, f"Find out why embedding them fails. {_SEND_AGAIN}")
        elif stored.alone == stored.number:
            remedy = "Compare the two lists in the evidence. Set `key` or `strip` to match them."
            yield Trouble("gap", f"No point matches any of the source's {records}.", remedy)
        else:
            really = f"The collection lacks {stored.alone:,} of {records}."
            yield Trouble("gap", really, _SEND_AGAIN)
    if (holes := collection.holes) and holes.missing:
        yield Trouble(
            "gap",
            f"The collection lacks {holes.missing:,} of {holes.stored + holes.missing:,} chunks, "
            f"in {count(holes.documents, 'document')}.",
            f"Make chunks smaller, since an embedding model refuses long ones. {_SEND_AGAIN}",
        )
    for field in _never_written(collection):
        remedy = "Write the field to each point's payload. Until then, filters on it match nothing."
        yield Trouble("gap", f"No point has the field {field}.", remedy)


def _copies(collection: Collection) -> Iterator[Trouble]:
    if (copies := collection.duplicates) and copies.points:
        yield Trouble(
            "duplicates",
            f"{count(copies.documents, 'document is', 'documents are')} stored up to "
            f"{copies.most:,} times. "
            f"Copies make up {copies.points:,} of {collection.points:,} points.",
            "Make each point's id from its document and chunk number, so that an upload replaces "
            "the last one. If these are different documents, add the field that tells them apart "
            "to `document`.",
        )


def _unread(collection: Collection, moment: Moment) -> Iterator[Trouble]:
    traffic = collection.traffic
    if not traffic or traffic.searches or not traffic.writes or not collection.points:
        return
    age = None if traffic.since is None else moment.now - traffic.since
    if age is None or age >= collection.searched_within:
        lasting = "since it started" if age is None else f"in {duration(age)}"
        who, writes = "It" if traffic.own else "The whole server", count(traffic.writes, "write")
        really = f"Nothing searches this collection. {who} took {writes} and no search {lasting}."
        remedy = "Give the agent a search tool. Then add a [[recall]] question to test it."
        yield Trouble("write-only", really, remedy)


def _doubts(collection: Collection) -> Iterator[Trouble]:
    if collection.status == "red" or collection.error:
        yield Trouble("unknown", "Qdrant reports a failure.", "Its log says what failed.")
    stored = collection.sides[0] if collection.sides else None
    if not collection.points and not (stored and stored.number):
        really = f"The collection {'and its source are both' if stored else 'is'} empty."
        yield Trouble("unknown", really, "Check that this is the collection that is in use.")
    elif stored and not stored.number:
        really = "Its source is empty, so there is nothing to compare."
        yield Trouble("unknown", really, "Check that `source` names the store that is in use.")
    elif collection.holes and collection.points and not collection.holes.stored:
        remedy = "In its [[qdrant]], set chunk_number and document to fields that the points have."
        yield Trouble("unknown", "No point has a chunk number.", remedy)
    elif collection.duplicates and not collection.duplicates.compared:
        remedy = "In its [[qdrant]], set text and document to fields that the points have."
        yield Trouble("unknown", "No point has both a document and a text to compare.", remedy)


def _never_written(collection: Collection) -> list[str]:
    return [name for name, n in collection.points_with.items() if collection.points and not n]


def _proof(collection: Collection) -> str:
    parts = [f"The collection holds {count(collection.points, 'point')}."]
    if collection.sides:
        stored, indexed = collection.sides
        records = count(int(stored.number), "record")
        parts = [f"The collection holds {stored.number:,} of {records}."]
        parts += [f"The source lacks {indexed.alone:,} of its points."] if indexed.alone else []
    if collection.holes:
        parts.append("No chunk number is skipped.")
    if collection.traffic:
        parts.append(f"It has had {count(collection.traffic.searches, 'search', 'searches')}.")
    elif collection.searched_within:
        parts.append("Searches are not counted, because /metrics cannot be read.")
    return " ".join(parts)


def _blocks(collection: Collection) -> list[Block]:
    blocks = lists_of_strays(*collection.sides or ())
    if collection.holes and collection.holes.missing:
        blocks.append(Lines("Chunk numbers that are missing", collection.holes.examples))
    if collection.duplicates and collection.duplicates.points:
        blocks.append(Lines("Stored more than once", collection.duplicates.examples))
    if rows := [[name, f"{number:,}"] for name, number in collection.points_with.items()]:
        blocks.append(Table(f"Of {count(collection.points, 'point')}", ["field", "have it"], rows))
    return blocks


def _commands(collection: Collection) -> str:
    names = ["count", *(f"field {field}" for field in _never_written(collection))]
    holes, copies = collection.holes, collection.duplicates
    names += ["chunks"] if (holes and holes.missing) or (copies and copies.points) else []
    names += ["traffic"] if collection.traffic and not collection.traffic.searches else []
    lines = [*(collection.commands[name] for name in names), commands_of(*collection.sides or ())]
    return "\n".join(filter(None, lines))
