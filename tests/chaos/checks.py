"""What must hold afterwards. Each check gives its violations as sentences."""

import asyncio
import io
import re
import zipfile
from collections import defaultdict
from contextlib import suppress

from tests.chaos.cluster import Cluster
from tests.chaos.orders import Order
from tests.support.pdfs import page_texts
from tests.support.programs import still_running
from tests.support.sse import Sent
from tests.support.waiting import until

_TEMPORARY = re.compile(r"running/|exports/[^/]+/(work|cache)/")
_ENDING = re.compile(r"exports/(?P<id>[^/]+)/(attempts/\d+\.(?P<facts>\w+)\.json|results/)")


def check_stream(order: Order, events: list[Sent]) -> list[str]:
    total = len(order.titles)
    expected = [
        ("queued", None),
        *(("preparing", count) for count in range(order.charts + 1 if order.charts else 0)),
        *(("rendering", count) for count in range(1, total + 1)),
        ("merging", None),
        ("done", None),
    ]
    seen = [(event.name, event.data.get("completed")) for event in events]
    if seen != expected:
        return [f"{order.name}: its events were {seen}, ending with {events[-1:]}"]
    sections = [event.data["section"] for event in events if event.name == "rendering"]
    if sorted(sections) != sorted(order.titles):
        return [f"{order.name}: its events named the sections {sections}"]
    return []


def check_file(order: Order, file: bytes) -> list[str]:
    pdfs = [file]
    if order.split:
        with zipfile.ZipFile(io.BytesIO(file)) as archive:
            names = [name for name in archive.namelist() if name != "index.csv"]
            if names != [f"{chapter}.pdf" for chapter in order.chapters]:
                return [f"{order.name}: its ZIP holds {names}"]
            pdfs = [archive.read(name) for name in names]
    # Not PDFium, which takes a page that holds little but a chart for vertical writing.
    marks = [[sorted(re.findall("@@(.+?)@@", page)) for page in page_texts(pdf)] for pdf in pdfs]
    return [] if marks == order.documents() else [f"{order.name}: its pages read {marks}"]


async def check_store(cluster: Cluster, export_ids: list[str]) -> list[str]:
    """The last clean-ups and the sweep are given their turn."""

    def violations():
        keys, held = cluster.stored_keys(), defaultdict(list)
        for ending in filter(None, map(_ENDING.match, keys)):
            held[ending["id"]].append(ending["facts"] or "result")
        return [
            *(f"{key} is left in the store" for key in keys if _TEMPORARY.match(key)),
            *(f"the upload of {key} is unfinished" for key in cluster.s3.unfinished_uploads(cluster.bucket)),
            *(f"nobody was given export {each}" for each in held.keys() - set(export_ids)),
            *(
                f"export {each} has {held[each]}"
                for each in export_ids
                if held[each] != ["manifest", "record", "result"]
            ),
        ]

    return await _once_settled(violations)


async def check_shutdown(cluster: Cluster) -> list[str]:
    """Stops every instance. Nothing may remain of them, or of those that were killed before."""

    def violations():
        orphans = still_running([process for each in cluster.instances for process in each.offspring])
        return [
            *(f"{process} outlived its parent" for process in orphans),
            *(f"{path} is left on disk" for each in cluster.instances for path in each.files_left()),
        ]

    died = [f"{each.name} ended by itself" for each in cluster.instances if not each.running]
    running = [each for each in cluster.instances if each.running]
    statuses = await asyncio.gather(*(each.terminate() for each in running))
    unclean = [f"{each.name} exited with {s}" for each, s in zip(running, statuses, strict=True) if s]
    return died + unclean + await _once_settled(violations)


async def _once_settled(violations) -> list[str]:
    async def settled():
        return not await asyncio.to_thread(violations)

    with suppress(AssertionError):
        await until(settled)
        return []
    return violations()
