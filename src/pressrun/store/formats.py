"""The facts that the store keeps about an export. Add fields only with defaults: old files must open."""

from typing import Any, Literal, TypeVar

import msgspec

from pressrun.batches import AttemptKey, Workload
from pressrun.errors import Fault, Unavailable
from pressrun.progress import Counts, Progress, Result, Tally
from pressrun.store.checksums import from_json
from pressrun.store.items import DEFAULT_CHANNEL

VERSION = 3
# With no timeout, an attempt ends after this long without progress.
IDLE_SECONDS = 3600
# How long an attempt with no timeout is taken to last, by whoever cannot see its workflow.
_LONGEST_ATTEMPT_SECONDS = 7 * 86400

# One destination for every channel, or one for each by its name.
Deliver = str | dict[str, str]


class Stored(msgspec.Struct, frozen=True, kw_only=True):
    """The base of every JSON object in the store. Its version is the oldest format that reads it rightly."""

    version: int = 1


class Request(msgspec.Struct, frozen=True, kw_only=True):
    """What was asked for. A retry may change its limits and what it expects."""

    report: str
    # This is set where the report was given as a folder, not by name.
    folder: str | None
    concurrency: int
    timeout: float | None
    retention: float
    reuse: bool
    split: bool
    reference: str | None
    # Tells a repeat of the request from another one with the same idempotency key.
    fingerprint: str
    created_at: float
    # The digest of its idempotency key.
    key: str | None = None
    report_version: str | None = None
    max_failed_items: int = 0
    source: dict[str, Any] | None = None
    deliver: Deliver | None = None
    hold: bool = False
    # Once its report has had `approval`, the export keeps that.
    approval: bool = False
    # How long it is kept while it waits for a release.
    held_retention: float = 0
    expect: dict[str, str] | None = None
    params: dict[str, str] | None = None
    metadata: dict[str, str] | None = None
    # Whose key started it, or else which schedule did.
    tenant: str | None = None
    schedule: str | None = None
    # The names of the keys that started it, and of those that have set its schedule.
    started_by: str | None = None
    scheduled_by: list[str] = []

    @property
    def is_held(self) -> bool:
        return self.deliver is not None and (self.hold or self.approval)


class InputFile(msgspec.Struct, frozen=True):
    """A file of data. Errors refer to it by its name."""

    name: str
    # None until planning has copied it from its source, which its name then gives.
    digest: str | None


class Sent(msgspec.Struct, frozen=True, kw_only=True):
    """What an attempt is planned from, as the digests of stored inputs."""

    report: str
    # Whether the export's tenant pushed that report, and so may have its files.
    own_report: bool = False
    data: InputFile
    tables: dict[str, InputFile] = {}
    items: InputFile | None = None
    files: dict[str, str] = {}
    # The elements that retries have corrected, and the items whose corrections this attempt brought.
    corrections: str | None = None
    corrected: list[int] = []
    # In a reissue: the version that each of its items is to reach.
    reissued: dict[int, int] = {}


class ChannelInfo(msgspec.Struct, frozen=True):
    """What delivery must know of one of a report's channels."""

    type: Literal["email", "print", "files"]
    otherwise: str | None = None


class PlanSummary(Stored, frozen=True, kw_only=True):
    """An attempt's plan in brief. Until it is planned, only `sent` and the report's name are known."""

    version: int = VERSION
    sent: Sent
    title: str
    filename: str = ""
    workload: Workload | None = None
    skipped_items: int = 0
    # A reissue leaves the failed items as they are.
    kept_failures: int = 0
    channels: dict[str, ChannelInfo] = {}

    @property
    def delivery_channels(self) -> dict[str, ChannelInfo]:
        return self.channels or {DEFAULT_CHANNEL: ChannelInfo("files")}

    @property
    def print_channels(self) -> list[str]:
        return [name for name, channel in self.channels.items() if channel.type == "print"]

    @property
    def plan(self) -> str:
        return self.workload.plan if self.workload else ""

    @property
    def sections(self) -> int:
        return self.workload.sections if self.workload else 0

    @property
    def charts(self) -> int:
        return self.workload.charts if self.workload else 0


class Reissue(msgspec.Struct, frozen=True):
    """What the request for a reissue said."""

    keys: list[str]
    reason: str | None
    # The digests of its idempotency key and of its elements.
    key: str | None
    fingerprint: str


class Manifest(Stored, frozen=True, kw_only=True):
    """Begins an attempt."""

    version: int = VERSION
    id: str
    attempt: int
    request: Request
    summary: PlanSummary
    accepted_at: float
    # Which Temporal runs it. Several may share a store, and one knows nothing of another's workflows.
    cluster: str
    # This is set only on what stands in for a manifest that cannot be read, and says so.
    damage: str | None = None
    # The name of the key that asked for it.
    by: str | None = None
    reissue: Reissue | None = None

    @property
    def is_checked(self) -> bool:
        """A reissue changes totals that have matched already."""
        return self.request.expect is not None and not self.summary.sent.reissued

    @property
    def delivers_at_once(self) -> bool:
        request = self.request
        return request.deliver is not None and not (
            request.is_held or request.expect or self.summary.sent.reissued
        )

    @property
    def key(self) -> AttemptKey:
        request = self.request
        return AttemptKey(
            self.id, self.attempt, self.summary.plan, request.reuse, request.tenant, report=request.report
        )

    @property
    def deadline(self) -> float:
        timeout = self.request.timeout
        return self.accepted_at + (_LONGEST_ATTEMPT_SECONDS if timeout is None else timeout)

    def failed_stage(self, progress: Progress) -> str:
        if progress.stage != "queued":
            return progress.stage
        return "preparing" if self.summary.charts or not self.summary.workload else "rendering"


class Cancellation(Stored, frozen=True, kw_only=True):
    """Why an attempt was cancelled. The reason may name a customer, so Temporal never has it."""

    at: float
    reason: str
    by: str | None = None


class Record(Stored, frozen=True, kw_only=True):
    """Ends an attempt."""

    version: int = VERSION
    state: Literal["done", "failed", "cancelled"]
    ended_at: float
    expires_at: float
    progress: Progress
    charts: Tally = Tally()
    sections: Tally = Tally()
    warnings: list[str] = []
    result: Result | None = None
    reason: str | None = None
    fault: Fault | None = None
    stage: str | None = None
    # These are set once its items are all made.
    done_items: int | None = None
    totals: dict[str, str] = {}


class SendAgain(msgspec.Struct, frozen=True):
    """Items to send by one channel, whatever became of them before."""

    channel: str
    # Their indexes, by their keys.
    items: dict[str, int]
    # This is higher than that of any earlier delivery of the export.
    round: int
    # The digest of the request's idempotency key.
    key: str | None


class Dispatch(Stored, frozen=True, kw_only=True):
    """Begins a delivery of an attempt that is done."""

    version: int = VERSION
    number: int
    action: Literal["released", "sent"]
    at: float
    by: str | None
    released_by: str | None
    deliver: Deliver
    again: SendAgain | None
    cluster: str


class DispatchEnd(Stored, frozen=True, kw_only=True):
    """Ends a dispatch."""

    version: int = VERSION
    state: Literal["finished", "failed"]
    ended_at: float
    expires_at: float
    deliveries: Counts
    reason: str | None


class Successor(Stored, frozen=True, kw_only=True):
    """Decides what follows an attempt or a dispatch. It has either the next attempt or the next dispatch."""

    version: int = VERSION
    manifest: Manifest | None = None
    dispatch: Dispatch | None = None


class Tombstone(Stored, frozen=True, kw_only=True):
    """Marks a deleted export, until nothing that worked for it can still write."""

    expires_at: float
    # Whether the cache entries that it made or used go with it.
    purge: bool = False
    # The digest of its idempotency key, which stays taken for as long.
    key: str | None = None


class Expiry(Stored, frozen=True, kw_only=True):
    """A reminder for the sweep: of some cache entries that an attempt wrote, or else of a whole export."""

    export_id: str
    attempt: int = 0
    cache_keys: list[str] = []


Kind = TypeVar("Kind", bound=Stored)


def version_of(key: str, content: bytes) -> int:
    version = from_json(key, content, Stored).version
    if version > VERSION:
        raise Unavailable(
            f"the store (PRESSRUN_STORE) holds format {version}, from a newer Pressrun: upgrade"
        )
    return version


def decode(key: str, content: bytes, kind: type[Kind]) -> Kind:
    """Raises `Damaged`, naming the key."""
    version_of(key, content)
    return from_json(key, content, kind)
