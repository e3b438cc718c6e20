"""Times as people write and read them. Inside syncd a time is milliseconds since 1970, UTC."""

import re
import time
from collections.abc import Callable

from syncd.errors import UsageError

SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
LAST_MS = 253_402_214_400_000  # the last day of the year 9999: a peer's clock can say anything
_CYCLE_SECONDS = 146_097 * DAY // SECOND

_UNITS = {
    **dict.fromkeys(("s", "sec", "second"), SECOND),
    **dict.fromkeys(("m", "min", "minute"), MINUTE),
    **dict.fromkeys(("h", "hr", "hour"), HOUR),
    **dict.fromkeys(("d", "day"), DAY),
    **dict.fromkeys(("w", "week"), 7 * DAY),
    **dict.fromkeys(("mo", "month"), 30 * DAY),
    **dict.fromkeys(("y", "year"), 365 * DAY),
}


def now_ms() -> int:
    """Reads the clock."""
    return time.time_ns() // 1_000_000


def iso(ms: int) -> str:
    """Writes a time in ISO 8601, in UTC."""
    seconds, millis = divmod(min(ms, LAST_MS), SECOND)
    return f"{_written(seconds, time.gmtime, '-%m-%dT%H:%M:%S')}.{millis:03}Z"


def local(ms: int) -> str:
    """Writes a time in the local zone, to the second."""
    return _written(min(ms, LAST_MS) // SECOND, time.localtime, "-%m-%d %H:%M:%S")


def _written(seconds: int, split: Callable[[int], time.struct_time], after_year: str) -> str:
    """Windows knows only the years 1970 to 3000, and the calendar repeats every 400."""
    cycles, rest = divmod(seconds, _CYCLE_SECONDS)
    parts = split(rest)
    return f"{parts.tm_year + 400 * cycles}{time.strftime(after_year, parts)}"


def span(ms: int) -> str:
    """A length of time in its largest whole unit, such as `3 days`."""
    for name in ("year", "month", "day", "hour", "minute"):
        if count := abs(ms) // _UNITS[name]:
            return f"{count} {name}{'s' * (count != 1)}"
    count = abs(ms) // SECOND
    return f"{count} second{'s' * (count != 1)}"


def ago(ms: int, now: int) -> str:
    """Writes a time relative to `now`, such as `3 days ago` or `in 2 hours`."""
    if abs(now - ms) < 5 * SECOND:
        return "just now"
    return f"{span(now - ms)} ago" if ms < now else f"in {span(ms - now)}"


def parse_duration(text: str) -> int | None:
    """Reads `90m`, `2 days` or `1.5h`. None if the text is not a duration."""
    match = re.fullmatch(r"(\d{1,9}(?:\.\d+)?)\s*([a-z]+?)s?", text.strip().lower())
    if match is None or match[2] not in _UNITS:
        return None
    return round(float(match[1]) * _UNITS[match[2]])


def parse_time(text: str, now: int, *, future: bool) -> int:
    """Reads an ISO 8601 date or time, local unless it names a zone, or a duration from `now`."""
    from datetime import datetime

    words = text.strip().lower()
    named = {"now": 0, "yesterday": -DAY, "tomorrow": DAY}
    if words in named:
        return now + named[words]
    if (length := parse_duration(words.removeprefix("in ").removesuffix(" ago"))) is not None:
        ahead = words.startswith("in ") or (future and not words.endswith(" ago"))
        return max(0, min(now + length if ahead else now - length, LAST_MS))
    try:
        return round(datetime.fromisoformat(words.upper().replace("/", "-")).timestamp() * SECOND)
    except (ValueError, OverflowError, OSError):
        raise UsageError(
            f"Cannot read {text!r} as a time. Write a duration such as 2h or 30d, "
            "or a date such as 2027-01-31 or 2027-01-31T14:00."
        ) from None
