"""Text entry."""

from textual.widgets import Input


def text_field(value: str, placeholder: str = "") -> Input:
    field = Input(value, placeholder, select_on_focus=False)
    field.cursor_blink = False  # a blink is traffic on every SSH link
    return field
