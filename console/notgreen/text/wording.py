"""Numbers and foreign text, put the same way everywhere."""

from datetime import datetime

_SPANS = ((86400, "d"), (3600, "h"), (60, "m"))


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def span(seconds: float) -> str:
    """A length of time in one unit: 41s, 7m, 3h, 21d."""
    seconds = abs(seconds)
    for length, unit in _SPANS:
        if seconds >= 2 * length or seconds == length:
            return f"{int(seconds // length)}{unit}"
    return f"{int(seconds)}s"


def duration(seconds: float) -> str:
    """The same for a sentence: 75 s, 7 min, 3 h, 21 days."""
    short = span(seconds)
    number, unit = int(short[:-1]), short[-1]
    return count(number, "day") if unit == "d" else f"{number} {'min' if unit == 'm' else unit}"


def sentence(text: str) -> str:
    """With a full stop. The first letter stays as it is, since it may begin a name."""
    return text if not text or text.endswith((".", "!", "?", "…")) else f"{text}."


def size(number: float) -> str:
    if number < 1000:
        return f"{number:.0f} B"
    for unit in ("kB", "MB", "GB", "TB"):
        number /= 1000
        if number < 1000 or unit == "TB":
            break
    return f"{number:.1f} {unit}" if number < 10 else f"{number:,.0f} {unit}"


def local_time(epoch: float) -> str:
    try:
        return datetime.fromtimestamp(epoch).isoformat(" ", "minutes")  # noqa: DTZ006
    except (OverflowError, OSError, ValueError):
        return "an impossible time"


def clock_time(epoch: float, now: float) -> str:
    """For a sentence: "06:12" today, and with its date on another day."""
    day, _, time = local_time(epoch).partition(" ")
    return time if local_time(now).startswith(day) else local_time(epoch)


def one_line(text: str, limit: int = 300) -> str:
    """Foreign text on one line. It is cut between words, so a secret stays whole for redaction."""
    line = " ".join(text.split())
    if len(line) <= limit:
        return line
    return line[: max(line.rfind(" ", 0, limit), 0)] + "…"
