"""When a cron expression is due, and the calendars that make Temporal fire at those times.

Temporal does not read cron as cron does. It wants both day fields to match, skips a time that the clocks
jump over, and fires once or twice, by zone, at one that they repeat. So its calendars cover every due
time and a few others, and `Cron.due_at` sorts out what it fires.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from itertools import islice, pairwise, takewhile

from cronsim import CronSim, CronSimError
from temporalio.client import ScheduleCalendarSpec, ScheduleRange, ScheduleSpec

from pressrun.errors import InvalidInput
from pressrun.reports.filters.dates import parse_timezone

_SHORTHANDS = {
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
    "@monthly": "0 0 1 * *",
    "@weekly": "0 0 * * 0",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@hourly": "0 * * * *",
}
_LONGEST = 500
_SECOND, _HOUR = timedelta(seconds=1), timedelta(hours=1)
# Within this time a rule such as "the last Sunday of March" has fallen on every date that it can.
_DAYS_AHEAD = 28 * 366
_WEEK, _MONTH, _LAST_DAYS = range(7), range(1, 32), range(26, 32)

_Values = frozenset[int]


class Cron:
    """A cron expression in a time zone. A fixed time of day is due once a day, whatever the clocks do."""

    def __init__(self, expression: str, timezone: str) -> None:
        try:
            self.zone = parse_timezone(timezone)
        except ValueError as error:
            raise InvalidInput(f"timezone: {error}") from None
        self._expression = _SHORTHANDS.get(expression.strip().lower(), expression)
        wrong = f"cron: {expression[:100]!r}"
        if len(self._expression.split()) != 5 or len(expression) > _LONGEST:
            raise InvalidInput(
                f"{wrong} must have five fields (minute, hour, day of the month, month, day of the week), "
                "such as '0 6 1 * *'"
            )
        try:
            self._fields = CronSim(self._expression, datetime.now(self.zone))
            next(self._fields)
        except (CronSimError, ValueError, TypeError, AssertionError) as error:
            cause = str(error).lower() if isinstance(error, CronSimError) else "bad field"
            raise InvalidInput(f"{wrong} has a {cause}") from None
        except StopIteration:
            raise InvalidInput(f"{wrong} is never due") from None

    def next_times(self, after: datetime, count: int) -> list[datetime]:
        return list(islice(self._times(self._expression, after), count))

    def due_at(self, fired: datetime) -> datetime | None:
        """The due time for which Temporal fired, if any. It may fire more than once for one."""
        local = fired.astimezone(self.zone)
        # No calendar has seconds, so such a time was triggered in Temporal itself.
        if local.second or local.microsecond or self._ignores_the_zone(fired):
            return local
        if local.hour in self._fields.hours and local.minute in self._fields.minutes:
            earliest = latest = local.replace(fold=0).astimezone(UTC)
        else:
            # It fired for the end of a gap, or its rules for this zone are older or newer than ours.
            earliest, latest = fired - _HOUR, fired + _HOUR
        near = list(takewhile(latest.__ge__, self._times(self._expression, earliest - _SECOND)))
        return min(near, key=lambda due: (due > fired, abs(due - fired)), default=None)

    def spec(self, now: datetime) -> ScheduleSpec:
        fields = self._fields
        days = [day for each in fields.days for day in ([each] if each > 0 else _LAST_DAYS)]
        weekdays = [(each[0] if isinstance(each, tuple) else each) % 7 for each in fields.weekdays]
        matches = [(days, weekdays)] if fields.day_and else [(days, [*_WEEK]), ([*_MONTH], weekdays)]
        calendars = [_calendar(fields.minutes, fields.hours, fields.months, *match) for match in matches]
        if self._ignores_the_zone(now):
            return ScheduleSpec(calendars=calendars)
        dates = defaultdict(list)
        for minutes, hours, time in self._missed_by_temporal(now):
            dates[minutes, hours, time.month].append(time.day)
        for (minutes, hours, month), days in dates.items():
            calendars.append(_calendar(minutes, hours, [month], days, _WEEK))
        return ScheduleSpec(calendars=calendars, time_zone_name=self.zone.key)

    def _missed_by_temporal(self, now: datetime) -> Iterator[tuple[_Values, _Values, datetime]]:
        """Minutes and hours to add on the days when the clocks go forward."""
        daily = " ".join([*self._expression.split()[:2], "* * *"])
        days = ((now + timedelta(days=day)).astimezone(self.zone) for day in range(-1, _DAYS_AHEAD))
        for before, after in pairwise(days):
            if _offset(before) >= _offset(after):
                continue
            for time in takewhile(after.__ge__, self._times(daily, before)):
                if _offset((time.astimezone(UTC) - _SECOND).astimezone(self.zone)) < _offset(time):
                    yield frozenset([time.minute]), frozenset([time.hour]), time
            # It takes a day that has no midnight for the weekday before. That day may lie between the two.
            for day in (before, before + timedelta(days=1)):
                if not _exists(day.replace(hour=0, minute=0)):
                    yield frozenset(self._fields.minutes), frozenset(self._fields.hours), day

    def _ignores_the_zone(self, now: datetime) -> bool:
        """Whether it is the same in UTC, where Temporal leaves out no repeated hour."""
        seasons = (_offset((now + timedelta(days=days)).astimezone(self.zone)) for days in (0, 183))
        return self._expression.split()[1:] == ["*"] * 4 and not any(offset % _HOUR for offset in seasons)

    def _times(self, expression: str, after: datetime) -> Iterator[datetime]:
        last, repeats = after.timestamp(), self._ignores_the_zone(after)
        # By instant: within a repeated hour the next time on the clock may be past, and all that
        # fall into a gap come at its end.
        for time in CronSim(expression, after.astimezone(self.zone)):
            if time.timestamp() > last and (repeats or not time.fold):
                last = time.timestamp()
                yield time


def _exists(local: datetime) -> bool:
    return local.astimezone(UTC).astimezone(local.tzinfo) == local


def _offset(local: datetime) -> timedelta:
    return local.utcoffset() or timedelta()


def _calendar(
    minutes: Iterable[int],
    hours: Iterable[int],
    months: Iterable[int],
    days: Iterable[int],
    weekdays: Iterable[int],
) -> ScheduleCalendarSpec:
    def ranges(values: Iterable[int]) -> list[ScheduleRange]:
        ordered = sorted(set(values))
        unbroken = ordered[-1] - ordered[0] < len(ordered)
        return [ScheduleRange(ordered[0], ordered[-1])] if unbroken else list(map(ScheduleRange, ordered))

    return ScheduleCalendarSpec(
        minute=ranges(minutes),
        hour=ranges(hours),
        day_of_month=ranges(days),
        month=ranges(months),
        day_of_week=ranges(weekdays),
    )
