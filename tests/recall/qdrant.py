"""A stand-in for one Qdrant collection, held to the server's documented HTTP API."""

import time
from collections import Counter
from datetime import UTC, datetime

PATH = "/collections/memory"
_TEMPLATE = "/collections/{collection_name}/points"


class Qdrant:
    def __init__(self):
        self.points = {}
        self.status = "green"
        self.api_key = None
        self.started = time.time() - 3 * 86400
        self.counts = Counter()
        self.per_collection = True
        self.strict_limit = None
        """Strict mode, with no payload index and no exact counts."""

    def upsert(self, point_id, **payload):
        self.points[point_id] = payload
        self.counts["PUT", _TEMPLATE, "memory"] += 1

    def search(self, collection="memory"):
        self.counts["POST", f"{_TEMPLATE}/search", collection] += 1

    def routes(self):
        missing = {"status": {"error": "Not found: Collection `memroy` doesn't exist!"}, "time": 0}
        handlers = {
            PATH: self._info,
            f"{PATH}/points/count": self._count,
            f"{PATH}/points/scroll": self._scroll,
            "/telemetry": self._telemetry,
            "/metrics": self._metrics,
            "/collections/memroy": lambda request: (404, missing),
        }
        return {path: self._guarded(handler) for path, handler in handlers.items()}

    def _guarded(self, handler):
        def answer(request):
            if self.api_key and request.headers.get("api-key") != self.api_key:
                return 401, "Must provide an API key or an Authorization bearer token"
            if refusal := self._strictly_refused(request):
                return 400, {"status": {"error": f"Bad request: {refusal}"}, "time": 0}
            result = handler(request)
            is_result = isinstance(result, dict)
            return {"result": result, "status": "ok", "time": 0.0} if is_result else result

        return answer

    def _strictly_refused(self, request):
        asked = request.json() if self.strict_limit and request.body else {}
        if asked.get("filter"):
            return "Index required but not found for a key. Help: Create an index for this key."
        if asked.get("exact"):
            return "Exact search disabled!. Help: Set exact=false."
        if asked.get("limit", 0) > (self.strict_limit or 0):
            return f'Limit exceeded {asked["limit"]} > {self.strict_limit} for "limit".'
        return None

    def _info(self, request):
        # A small collection has no HNSW index, and is searched all the same.
        counts = {"points_count": len(self.points), "indexed_vectors_count": 0}
        return {"status": self.status, "optimizer_status": "ok", **counts}

    def _count(self, request):
        self.counts["POST", f"{_TEMPLATE}/count", "memory"] += 1
        return {"count": len(self._selected(request.json()))}

    def _scroll(self, request):
        self.counts["POST", f"{_TEMPLATE}/scroll", "memory"] += 1
        asked = request.json()
        limit, keys = asked.get("limit", 10), asked.get("with_payload", True)
        ids = [each for each in self._selected(asked) if each >= asked.get("offset", each)]

        def payload(whole):
            return {k: v for k, v in whole.items() if keys is True or k in keys} if keys else None

        return {
            "points": [{"id": each, "payload": payload(self.points[each])} for each in ids[:limit]],
            "next_page_offset": ids[limit] if len(ids) > limit else None,
        }

    def _selected(self, asked):
        where = asked.get("filter", {})
        return sorted(each for each, payload in self.points.items() if _holds(where, payload))

    def _telemetry(self, request):
        return {"app": {"startup": datetime.fromtimestamp(self.started, UTC).isoformat()}}

    def _metrics(self, request):
        lines = ['app_info{name="qdrant",version="1.12.1"} 1']
        labelled = self.per_collection and "per_collection=true" in request.path
        for (method, endpoint, collection), number in self.counts.items():
            labels = f'method="{method}",endpoint="{endpoint}",status="200"'
            labels += f',collection="{collection}"' if labelled else ""
            lines.append(f"rest_responses_total{{{labels}}} {number}")
        return "\n".join(lines)


def _holds(condition, payload):
    if "is_empty" in condition:
        return payload.get(condition["is_empty"]["key"]) in (None, [])
    if "match" in condition:
        return payload.get(condition["key"]) == condition["match"]["value"]
    must, must_not = (condition.get(name, []) for name in ("must", "must_not"))
    return all(_holds(c, payload) for c in must) and not any(_holds(c, payload) for c in must_not)
