"""Takes a part of a JSON answer."""

from typing import Any

from notgreen.model.errors import Unreadable


def picked(value: Any, path: str, origin: str) -> Any:
    """The item at a dotted path. After a `*` it is a list of all that match.

    A step that is not there is an error: a misspelt one must not read as nothing found.
    """
    found, many = [value], False
    for step in filter(None, path.split(".")):
        reached = [item for parent in found for item in _children(parent, step)]
        emptied = step == "*" and all(isinstance(parent, list | dict) for parent in found)
        if found and not reached and not emptied:
            raise Unreadable(f"{origin}: nothing at {step!r} of {path!r}{_offered(found[0])}")
        found, many = reached, many or step == "*"
    return found if many else found[0]


def _children(parent: Any, step: str) -> list[Any]:
    if isinstance(parent, dict):
        return list(parent.values()) if step == "*" else [parent[step]] if step in parent else []
    if not isinstance(parent, list):
        return []
    if step.removeprefix("-").isdecimal() and -len(parent) <= int(step) < len(parent):
        return [parent[int(step)]]
    return parent if step == "*" else []


def _offered(parent: Any) -> str:
    if isinstance(parent, dict) and parent:
        return f"; its keys are {', '.join(list(parent)[:8])}"
    return "; it is a list, so use * or a number" if isinstance(parent, list) and parent else ""
