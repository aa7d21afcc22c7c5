"""Why an activity failed. The reason may quote a customer, so Temporal is told only a summary of it."""

from pressrun.batches import AttemptKey
from pressrun.store import keys
from pressrun.store.base import Store
from pressrun.store.inputs import digest


def save_reason(store: Store, attempt: AttemptKey, summary: str, reason: str) -> None:
    """It is kept until the attempt's record has it."""
    store.put(_key(attempt.export_id, attempt.number, summary), reason.encode(errors="replace"))


def full_reason(store: Store, export_id: str, attempt: int, summary: str) -> str:
    """What `summary` stands for. If it stands for nothing, it is the whole reason."""
    stored = store.get(_key(export_id, attempt, summary))
    return stored.decode(errors="replace") if stored else summary


def _key(export_id: str, attempt: int, summary: str) -> str:
    return keys.reasons(export_id, attempt) + digest(summary.encode(errors="replace"))
