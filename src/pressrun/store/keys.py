"""The layout of the store. The docs have it as a table."""

import hashlib
import re

INDEX = "index/"
RUNNING = "running/"
HELD = "held/"
EXPIRY = "expiry/"
SHARED_CACHE = "cache/"
REFERENCES = "references/"
TENANTS = "tenants/"
# Starts the name of a reminder of cache entries. Any other is named after its export.
CACHE_REMINDER = "cache-"

# A file manager or an S3 console may leave keys of its own beside ours.
is_running = re.compile(rf"{RUNNING}[\w-]+\.[0-9]+").fullmatch
is_expiry = re.compile(rf"{EXPIRY}[0-9]{{7}}/[0-9]{{6}}\.[\w-]+").fullmatch
is_marker = re.compile(r".*/[0-9]{7}/[0-9]{9}\.[\w-]+").fullmatch
is_shared_entry = re.compile(rf"{SHARED_CACHE}[0-9a-f]{{2}}/[0-9a-f]{{62}}").fullmatch
is_manifest = re.compile(r"exports/[\w-]+/attempts/([0-9]{6})\.manifest\.json").fullmatch
is_dispatch = re.compile(r"exports/[\w-]+/attempts/([0-9]{6})\.([0-9]{6})\.dispatch\.json").fullmatch
is_dispatching = re.compile(rf"{RUNNING}([\w-]+)\.([0-9]+)\.([0-9]+)").fullmatch
is_export_id = re.compile(r"[0-9a-f-]{36}").fullmatch
is_claim = re.compile(r"idempotency/[0-9a-f]{64}/[0-9]{6}").fullmatch

_LAST_MICROSECOND = 10**16 - 1


def export(export_id: str) -> str:
    return f"exports/{export_id}/"


def attempts(export_id: str) -> str:
    return f"{export(export_id)}attempts/"


def manifest(export_id: str, attempt: int) -> str:
    return f"{attempts(export_id)}{attempt:06}.manifest.json"


def record(export_id: str, attempt: int) -> str:
    return f"{attempts(export_id)}{attempt:06}.record.json"


def summary(export_id: str, attempt: int) -> str:
    return f"{attempts(export_id)}{attempt:06}.plan.json"


def cancellation(export_id: str, attempt: int, dispatch: int) -> str:
    return f"{attempts(export_id)}{attempt:06}.{dispatch:06}.cancel.json"


def dispatch(export_id: str, attempt: int, number: int) -> str:
    return f"{attempts(export_id)}{attempt:06}.{number:06}.dispatch.json"


def dispatch_end(export_id: str, attempt: int, number: int) -> str:
    return f"{attempts(export_id)}{attempt:06}.{number:06}.dispatched.json"


def successor(export_id: str, attempt: int, dispatch: int) -> str:
    return f"{attempts(export_id)}{attempt:06}.{dispatch:06}.next.json"


def tombstone(export_id: str) -> str:
    return f"{attempts(export_id)}deleted.json"


def input_blob(export_id: str, digest: str) -> str:
    return f"{export(export_id)}input/{digest}"


def work(export_id: str, attempt: int) -> str:
    return f"{export(export_id)}work/{attempt}/"


def results(export_id: str, attempt: int) -> str:
    return f"{export(export_id)}results/{attempt}/"


def item_log(export_id: str, shard: int) -> str:
    return f"{export(export_id)}records/{shard:05}/"


def packs(export_id: str) -> str:
    return f"{export(export_id)}packs/"


def print_files(export_id: str, channel: str) -> str:
    return f"{export(export_id)}print/{channel}/"


def review(export_id: str, attempt: int) -> str:
    return f"{export(export_id)}reviews/{attempt}"


def destination_token(export_id: str, digest: str) -> str:
    return f"{export(export_id)}destinations/{digest}"


def latest_try(export_id: str, task_digest: str) -> str:
    return f"{export(export_id)}destinations/try-{task_digest}"


def delivered_index(export_id: str, channel: str) -> str:
    return f"{export(export_id)}destinations/index-{channel}"


def private_cache(export_id: str) -> str:
    return f"{export(export_id)}cache/"


def cache_uses(export_id: str) -> str:
    return f"{export(export_id)}uses/"


def reasons(export_id: str, attempt: int) -> str:
    return f"{export(export_id)}reasons/{attempt}/"


def claims(key_digest: str) -> str:
    return f"idempotency/{key_digest}/"


def running(export_id: str, attempt: int) -> str:
    return f"{RUNNING}{export_id}.{attempt}"


def dispatching(export_id: str, attempt: int, number: int) -> str:
    return f"{running(export_id, attempt)}.{number}"


def attempt_of_running(key: str) -> tuple[str, int]:
    export_id, _, attempt = key.removeprefix(RUNNING).partition(".")
    return export_id, int(attempt)


def listing(tenant: str | None, reference: str | None) -> str:
    """Where the markers are of one tenant's exports or everyone's, with one reference or any."""
    whose = f"{TENANTS}{tenant}/" if tenant else ""
    if reference is None:
        return whose + INDEX
    return f"{whose}{REFERENCES}{hashlib.sha256(reference.encode()).hexdigest()}/"


def newest_first(prefix: str, created_at: float, export_id: str) -> str:
    countdown = f"{_LAST_MICROSECOND - round(created_at * 1e6):016}"
    # Folders of about 17 minutes, so that a folder store need not sort every name to list a few.
    return f"{prefix}{countdown[:7]}/{countdown[7:]}.{export_id}"


def id_of_marker(key: str) -> str:
    return key.rpartition(".")[2]


def expiry(when: float, name: str) -> str:
    """Sorts by time, so that a sweep reads only what is due."""
    millis = f"{int(when * 1000) + 1:013}"
    return f"{EXPIRY}{millis[:7]}/{millis[7:]}.{name}"


def time_of_expiry(key: str) -> float:
    return int(key.removeprefix(EXPIRY).partition(".")[0].replace("/", "")) / 1000
