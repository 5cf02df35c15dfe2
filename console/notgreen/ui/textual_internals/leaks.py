"""Frees what Textual would keep for good, in a console that stays open for months."""

from textual._styles_cache import StylesCache
from textual.screen import Screen
from textual.widget import Widget


def release_closed_screens() -> None:
    """A cache keeps the drawn lines of the last 1,024 widgets alive."""
    StylesCache.get_inner_outer.cache_clear()


def remove_toast_holders(screen: Screen[object]) -> None:
    """Each toast leaves its holder mounted."""
    screen.query("ToastHolder").remove()


def remove_field(field: Widget) -> None:
    """A text field subscribes to a signal of its screen, which would keep it alive."""
    field.screen.text_selection_started_signal.unsubscribe(field)
    field.remove()
