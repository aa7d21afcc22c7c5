"""What is read in place of a damaged manifest or record, so that its export can be shown and removed."""

from pressrun.progress import Progress
from pressrun.store.formats import Manifest, PlanSummary, Record, Request

# Its own retention is lost with the manifest. This leaves an operator time to see it.
_KEPT_SECONDS = 7 * 86400


def manifest_stand_in(export_id: str, attempt: int, damage: str, accepted_at: float) -> Manifest:
    request = Request(
        report="",
        folder=None,
        data_name="",
        concurrency=1,
        timeout=0,
        retention=_KEPT_SECONDS,
        reuse=False,
        split=False,
        reference=None,
        fingerprint="",
        created_at=accepted_at,
    )
    summary = PlanSummary(
        plan="", data="", title="", filename="", sections=0, contents=0, charts=0, documents=0
    )
    return Manifest(
        id=export_id,
        attempt=attempt,
        request=request,
        summary=summary,
        accepted_at=accepted_at,
        cluster="",
        damage=damage,
    )


def record_stand_in(manifest: Manifest, damage: str, stored: Record | None = None) -> Record:
    """It expires with `stored`, or else when the attempt would have at the latest."""
    return Record(
        state="failed",
        ended_at=stored.ended_at if stored else manifest.accepted_at,
        expires_at=stored.expires_at if stored else manifest.deadline + manifest.request.retention,
        progress=Progress(),
        reason=damage,
        stage="publishing",
    )
