"""Carries a file through a text editor, which would lose its BOM, bad bytes and mixed line ends."""

import re
from difflib import SequenceMatcher

from notgreen.model.fixes import Refused

BOM = "\ufeff"
_LINE_END = re.compile(r"(\r\n|\r|\n)")
_BOXES = {0xDC00 + byte: 0xEF00 + byte for byte in range(0x80, 0x100)}
"""Python's stand-in for each bad byte, and a private-use character that survives JSON."""
_BYTES = {box: stand_in for stand_in, box in _BOXES.items()}


def decoded(raw: bytes) -> str:
    return raw.decode("utf-8", "surrogateescape")


def encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def for_editing(text: str) -> str:
    """Of a `decoded` text."""
    return text.removeprefix(BOM).translate(_BOXES)


def restored(old: str, edited: str) -> str:
    """The edited text, with all that `for_editing` and the editor changed put back."""
    if old.translate(_BOXES) != old:
        if old.translate(_BYTES) != old:
            raise Refused("An edit would damage bytes that are not UTF-8. Save it as UTF-8 first.")
        edited = edited.translate(_BYTES)
    if old.startswith(BOM):
        return BOM + _with_old_ends(old[1:], edited.removeprefix(BOM))
    return _with_old_ends(old, edited)


def _with_old_ends(old: str, edited: str) -> str:
    """The editor ends every line alike: with CR LF if any did, or else with LF."""
    before, after = _LINE_END.split(old), _LINE_END.split(edited)
    old_ends, ends = before[1::2], after[1::2]
    if len(set(old_ends)) < 2 or set(ends) != {"\r\n" if "\r\n" in old_ends else "\n"}:
        return edited
    ends = [max(("\n", "\r\n", "\r"), key=old_ends.count)] * len(ends)
    matcher = SequenceMatcher(None, before[::2], after[::2], autojunk=False)
    for _, old_from, old_to, new_from, new_to in matcher.get_opcodes():
        for at, end in zip(range(new_from, new_to), old_ends[old_from:old_to], strict=False):
            if at < len(ends):
                ends[at] = end
    after[1::2] = ends
    return "".join(after)
