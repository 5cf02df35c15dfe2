"""Files that are not UTF-8, which is all that the agents' runtimes read."""

import codecs
import re
import shlex
from pathlib import Path

from msgspec.structs import replace

from notgreen.readings.budgets import LeftOut
from notgreen.toolkit.budgets.prompt_files import PromptFile, whole

_MARKS = {
    codecs.BOM_UTF32_LE: "UTF-32",  # before UTF-16's, with which it begins
    codecs.BOM_UTF32_BE: "UTF-32",
    codecs.BOM_UTF16_LE: "UTF-16",
    codecs.BOM_UTF16_BE: "UTF-16",
}
_ZERO_BETWEEN_LETTERS = re.compile(rb"\0(?:[^\0]\0{1,3}){2}")
"""A stray zero byte does no harm."""


def marked_encoding(raw: bytes) -> str | None:
    """The wide encoding that a file's first bytes declare."""
    return next((name for mark, name in _MARKS.items() if raw.startswith(mark)), None)


def bad_line(raw: bytes) -> int | None:
    """The first line that is not UTF-8."""
    try:
        raw.decode()
    except UnicodeDecodeError as error:
        return raw.count(b"\n", 0, error.start) + 1
    return None


def wide_text(raw: bytes) -> str:
    """Says where a file is UTF-16 or wider. With no mark, the zero bytes give it away."""
    if name := marked_encoding(raw):
        return f"it is saved as {name}"
    if spaced := _ZERO_BETWEEN_LETTERS.search(raw):
        line = raw.count(b"\n", 0, spaced.start()) + 1
        return f"line {line:,} holds zero bytes, as UTF-16 does"
    return ""


def not_utf8(raw: bytes) -> str:
    """Says where a file is in any other encoding."""
    line = bad_line(raw)
    return wide_text(raw) or (f"line {line:,} is not UTF-8" if line else "")


def conversion(path: Path, raw: bytes) -> str:
    """The command that makes it UTF-8, if its encoding is certain. The file keeps its mode."""
    if not (name := marked_encoding(raw)):
        return ""
    file, copy = shlex.quote(str(path)), shlex.quote(f"{path}.{name.lower()}")
    convert = f"iconv -f {name} -t UTF-8"
    return f"{convert} {file} >/dev/null && cp -p {file} {copy} && {convert} {copy} >{file}"


def unreadable(path: Path, raw: bytes, consequence: str) -> LeftOut:
    remedy = "Save the file as UTF-8, without a byte order mark (BOM)."
    if wide_text(raw):
        remedy += " Windows PowerShell writes UTF-16 with > and >>."
    else:
        remedy += " The editor of `compact` shows each wrong byte as a box, for you to retype."
    reason = f"{consequence}, because {not_utf8(raw)}."
    return LeftOut("unreadable", reason, remedy, conversion(path, raw))


def with_encoding_checked(file: PromptFile, raw: bytes) -> PromptFile:
    """For a file that its runtime loads without complaint, whatever its bytes."""
    reading, name = file.reading, marked_encoding(raw)
    if not_utf8(raw) and reading.injected:
        what = "this file" if name else "some text" if wide_text(raw) else "some letters"
        reading.garbled = unreadable(Path(reading.path), raw, f"The model gets {what} garbled")
    if not name or not (reading.garbled or reading.left_out):
        return file
    # The evidence and `why` show what the user wrote, not what became of it.
    text = raw.decode(name, "replace")
    reading = replace(reading, unseen=[], unseen_lines=0, unseen_range=None)
    reading.left_out = reading.garbled or reading.left_out
    return PromptFile(reading, text, whole(text))
