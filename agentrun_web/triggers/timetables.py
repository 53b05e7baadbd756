"""When a schedule is due."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cache
from itertools import islice
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError

from agentrun_web.language.issues import did_you_mean
from agentrun_web.refusals import invalid

PREVIEWED = 5
_SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
}


@cache
def zone_names() -> list[str]:
    return sorted(available_timezones() - {"localtime", "Factory"})


def checked_cron(cron: str) -> str:
    cron = " ".join(cron.split())
    cron = _SHORTHANDS.get(cron.lower(), cron)
    if not re.fullmatch(r"([!-~]+ ){4}[!-~]+", cron) or len(cron) > 200:
        raise invalid("/cron", "Write five fields: minute, hour, day, month and weekday.")
    try:
        next(CronSim(cron, datetime(2000, 1, 1)))
    except CronSimError as error:
        raise invalid("/cron", f"{error}.") from None
    except StopIteration:
        raise invalid("/cron", "This is never due.") from None
    return cron


def checked_zone(zone: str) -> str:
    if zone not in zone_names():
        hint = did_you_mean(zone, zone_names()) or " Write it like Europe/Berlin."
        raise invalid("/zone", f"There is no such time zone.{hint}")
    return zone


def times_after(cron: str, zone: str, after: datetime) -> Iterator[datetime]:
    """In UTC. A time that the clocks skip is due when they have changed; one they repeat, once."""
    for local in CronSim(cron, after.astimezone(ZoneInfo(zone))):
        # In a repeated hour, the next time on the clock may already have passed.
        if (due := local.astimezone(UTC)) > after:
            yield (after := due)


def next_times(cron: str, zone: str, after: datetime) -> list[datetime]:
    """On the zone's own clock."""
    times = times_after(checked_cron(cron), checked_zone(zone), after)
    return [due.astimezone(ZoneInfo(zone)) for due in islice(times, PREVIEWED)]


def in_words(cron: str) -> str:
    return CronSim(cron, datetime(2000, 1, 1)).explain()
