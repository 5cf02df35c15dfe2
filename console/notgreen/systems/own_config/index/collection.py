"""Reads a Qdrant collection, and the source that it should mirror."""

from notgreen.access.shapes import dig
from notgreen.config.measuring import Qdrant
from notgreen.model.errors import Unreadable
from notgreen.readings.probes import Outcome
from notgreen.readings.qdrant import Collection, CollectionNotAsked, Duplicates, Holes, Traffic
from notgreen.readings.recall import Side
from notgreen.readings.scope import Scope
from notgreen.systems.own_config.declared import SYSTEM, or_unjudged
from notgreen.systems.own_config.index.chunks import Chunks
from notgreen.systems.own_config.index.copies import Copies
from notgreen.systems.own_config.measuring.measurements import Measured, as_text, measure, side
from notgreen.systems.own_config.measuring.qdrant import QdrantCollection

OWNER = "qdrant"


def read_collection(scope: Scope, wanted: Qdrant) -> Outcome:
    if not scope.live:
        skipped = CollectionNotAsked(system=SYSTEM, owner=OWNER, subject=wanted.label)
        return Outcome(readings=[skipped])
    return or_unjudged("index", OWNER, wanted.label, lambda: _read(scope, wanted))


def _read(scope: Scope, wanted: Qdrant) -> Outcome:
    store = QdrantCollection(wanted.url, wanted.collection, wanted.api_key, wanted.timeout)
    health = store.health()
    points = store.count()
    sides, holes, duplicates = _contents(scope, wanted, store)
    reading = Collection(
        system=SYSTEM,
        owner=OWNER,
        subject=wanted.label,
        status=health.status,
        error=str(dig(health.optimizer_status, "error") or ""),
        points=points,
        sides=sides,
        holes=holes,
        duplicates=duplicates,
        points_with={field: store.count(has=field) for field in wanted.fields},
        traffic=_traffic(store) if wanted.searched_within else None,
        searched_within=wanted.searched_within,
        origin=store.origin,
        commands={
            "count": store.count_command(),
            "chunks": store.points_command([*wanted.document, wanted.chunk_number or wanted.text]),
            "traffic": store.traffic_command(),
            **{f"field {field}": store.count_command(has=field) for field in wanted.fields},
        },
    )
    return Outcome(readings=[reading], examined=points)


def _contents(
    scope: Scope, wanted: Qdrant, store: QdrantCollection
) -> tuple[tuple[Side, Side] | None, Holes | None, Duplicates | None]:
    """One scroll serves the comparison with the source, and the search for holes and copies."""
    if not wanted.source and not wanted.chunk_number and not wanted.text:
        return None, None, None
    before = wanted.source and measure(scope, wanted.source, wanted.timeout, as_set=True)
    fields = [wanted.key] if wanted.key else []
    naming = [field for field in (wanted.chunk_number, wanted.text) if field]
    numbering = [*wanted.document, *naming] if naming else []
    copies = Copies(wanted)
    chunks = Chunks(wanted.chunk_number, wanted.document)
    held: set[str] = set()
    for point in store.points(list(dict.fromkeys(fields + numbering))):
        held.update(map(as_text, point.values(wanted.key) if wanted.key else [point.id]))
        chunks.add(point)
        copies.add(point)
    holes = chunks.holes() if wanted.chunk_number else None
    duplicates = copies.duplicates() if naming else None
    if not wanted.source or not before:
        return None, holes, duplicates
    strip = wanted.source.strip
    stored, held = before.values(strip), {value.removeprefix(strip) for value in held}
    if stored != held:
        # What was written or deleted during the scroll is no difference between the stores.
        after = measure(scope, wanted.source, wanted.timeout, as_set=True).values(strip)
        stored = (stored & after) | ((stored | after) & held)
    indexed = Measured(None, store.origin, store.points_command(fields))
    sides = side("stored", before, stored, held), side("indexed", indexed, held, stored)
    return sides, holes, duplicates


def _traffic(store: QdrantCollection) -> Traffic | None:
    try:
        traffic = store.traffic()
    except Unreadable:  # a proxy, or a key for one collection, may not reach /metrics
        return None
    traffic.since = None if traffic.searches else store.started()
    return traffic
