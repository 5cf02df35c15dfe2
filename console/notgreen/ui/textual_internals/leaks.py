"""Frees what Textual would keep for good, in a console that stays open for months."""

import gc

from textual import strip
from textual._styles_cache import StylesCache
from textual.geometry import Region
from textual.screen import Screen
from textual.widget import Widget


class _NoCache(dict[object, object]):
    def __setitem__(self, key: object, value: object) -> None:
        pass


def draw_without_line_caches() -> None:
    """Each drawn line has seven caches and ends up in one of them itself. Megabytes of old lines
    would then wait for the garbage collector."""
    nothing = _NoCache()
    vars(strip)["FIFOCache"] = lambda size: nothing


def release_closed_screens() -> None:
    """One cache keeps the last 1,024 widgets' lines alive, and others each place that one had."""
    StylesCache.get_inner_outer.cache_clear()
    for method in vars(Region).values():
        if hasattr(method, "cache_clear"):
            method.cache_clear()
    gc.collect()


def remove_toast_holders(screen: Screen[object]) -> None:
    """Each toast leaves its holder mounted."""
    screen.query("ToastHolder").remove()


def remove_field(field: Widget) -> None:
    """A text field subscribes to a signal of its screen, which would keep it alive."""
    field.screen.text_selection_started_signal.unsubscribe(field)
    field.remove()
