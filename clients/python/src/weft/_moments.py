"""Spells a point in time as the API takes it.

A time of day or a duration is not turned into a date here, so that the API knows a repeated request for the same one.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from datetime import datetime, time, timedelta, timezone

Moment = str | datetime | time | timedelta

_FIELDS = ("finishBy", "notBefore")
_WITHOUT_ZONE = re.compile(r"(?:(\d{4}-\d\d-\d\d)[T ])?(\d\d?:\d\d(?::\d\d(?:\.\d+)?)?)")
_DAY = timedelta(days=1)


def spelled_in(spec: Mapping[str, object]) -> dict[str, object]:
    """A copy of the request, with each of its points in time as text."""
    return {
        name: spell(value) if name in _FIELDS and isinstance(value, Moment) else value for name, value in spec.items()
    }


def spell(moment: Moment) -> str:
    """A time without a zone is in this machine's. Text that is no time is left for the API to refuse."""
    if isinstance(moment, timedelta):
        return f"+PT{moment.total_seconds():.3f}S"
    if isinstance(moment, datetime):
        return (moment if moment.tzinfo else moment.astimezone()).isoformat()
    if isinstance(moment, time):
        return _time_of_day(moment, datetime.now(timezone.utc))
    if not (parts := _WITHOUT_ZONE.fullmatch(moment.strip())):
        return moment
    day, clock = parts[1], re.sub(r"^\d:", r"0\g<0>", parts[2])
    try:
        return spell(datetime.fromisoformat(f"{day}T{clock}") if day else time.fromisoformat(clock))
    except ValueError:
        return moment


def _time_of_day(clock: time, now: datetime) -> str:
    """Python cannot name the local zone, so this gives the offset that holds at the next such time."""
    today = now.astimezone(clock.tzinfo).date()
    days = (datetime.combine(day, clock) for day in (today, today + _DAY))
    due = next(moment for moment in (day if day.tzinfo else day.astimezone() for day in days) if moment > now)
    if due - now > _DAY:
        # The clocks go back before then, and by the new offset today's time would still be to come.
        return spell(due - now)
    return f"{due.time().isoformat()}{due.strftime('%z')}"
