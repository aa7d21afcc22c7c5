"""An attempt's events. They follow from its progress alone, so every instance numbers them alike."""

from collections.abc import Iterator

from pressrun.exports.links import download_path
from pressrun.exports.status import elapsed_millis
from pressrun.models import Done, Event, Failed, Merging, Preparing, Queued, Rendering
from pressrun.progress import Progress
from pressrun.reports.plan import Plan
from pressrun.store.formats import Manifest, Record

# The final event has a name, not a number: a terminated run may not be able to say how far it came.
_FINAL = "end"


def export_of_event(event_id: str) -> str:
    return event_id.partition(":")[0]


class EventLog:
    """The events of one attempt so far, in order."""

    def __init__(self, manifest: Manifest) -> None:
        self._manifest = manifest
        self._prefix = f"{manifest.id}:{manifest.attempt}:"
        self.events: list[Event] = [Queued(f"{self._prefix}0", manifest.id, manifest.summary.sections)]
        self.final: Done | Failed | None = None
        self._charts = -1
        self._runs = 0
        self._sections = 0

    def position_after(self, event_id: str | None) -> int | None:
        """Where a stream goes on, or None if it has had it all. Another attempt's id starts it afresh."""
        if not event_id or not event_id.startswith(self._prefix):
            return 0
        sequence = event_id.removeprefix(self._prefix)
        if sequence == _FINAL:
            return None
        return int(sequence) + 1 if sequence.isdecimal() and len(sequence) < 12 else 0

    def advance(self, progress: Progress, plan: Plan) -> None:
        """Add the events that `progress` implies and the log lacks."""
        if plan.charts and progress.stage != "queued":
            for self._charts in range(self._charts + 1, progress.charts + 1):  # noqa: B020
                self.events.append(Preparing(self._next_id(), self._charts, len(plan.charts)))
        for place in self._newly_printed(progress, plan):
            self._sections += 1
            title = plan.sections[place].title
            self.events.append(Rendering(self._next_id(), self._sections, len(plan.sections), title))
        if progress.stage in ("merging", "publishing") and not isinstance(self.events[-1], Merging):
            self.events.append(Merging(self._next_id(), len(plan.sections)))

    def end(self, record: Record) -> None:
        if record.result is None:
            self.fail(record.reason or "")
        else:
            path, millis = download_path(self._manifest.id), elapsed_millis(self._manifest, record)
            self.final = Done(self._prefix + _FINAL, path, record.result.size, millis)

    def fail(self, reason: str) -> None:
        self.final = Failed(self._prefix + _FINAL, reason)

    def _newly_printed(self, progress: Progress, plan: Plan) -> Iterator[int]:
        for start in progress.runs[self._runs :]:
            self._runs += 1
            yield from plan.body[start : start + progress.run_length]
        if progress.contents_printed and self._sections < len(plan.sections):
            yield from plan.contents

    def _next_id(self) -> str:
        return f"{self._prefix}{len(self.events)}"
