"""The rendering and merging stages."""

import asyncio
import secrets
from bisect import bisect_left
from functools import lru_cache

from temporalio import activity

from pressrun.activities.binder import Binder
from pressrun.activities.notes import contents_notes, document_notes, section_notes
from pressrun.activities.printer import Printer
from pressrun.engines.base import Engine
from pressrun.progress import Result, Tally
from pressrun.reports.plan import Plan
from pressrun.steps.packing import pack_documents
from pressrun.steps.workshop import Workshop
from pressrun.store import keys
from pressrun.store.inputs import Inputs
from pressrun.workflows.messages import AttemptKey, Run


class PrintActivities:
    def __init__(self, workshop: Workshop, engine: Engine) -> None:
        self._workshop = workshop
        self._store = workshop.store
        self._engine = engine
        self._recent_plan = lru_cache(maxsize=8)(self._load_plan)

    @activity.defn
    async def print_sections(self, run: Run) -> Tally:
        places = (await self._plan(run.attempt)).body[run.start : run.stop]
        printer = Printer(self._workshop, self._engine, self._workshop.site(run.attempt))
        printed = await printer.print_sections(places)
        await section_notes(self._store, run.attempt).write(run.start, list(printed.values()))
        return Tally(made=len(printer.made), reused=len(places) - len(printer.made))

    @activity.defn
    async def print_contents(self, run: Run) -> Tally:
        plan, tally, notes = await self._plan(run.attempt), Tally(), []
        for document, binder in enumerate(await self._binders(run), run.start):
            await binder.print_contents()
            notes.append({place: binder.printed[place] for place in binder.contents})
            for place in binder.contents:
                # In a split export one section is printed for every document, and counts once.
                if document == 0 or plan.sections[place].index:
                    tally.count(made=(binder.printed[place].key, str(place)) in binder.printer.made)
        await contents_notes(self._store, run.attempt).write(run.start, notes)
        return tally

    @activity.defn
    async def merge_documents(self, run: Run) -> Result:
        """Returns the last of the run's PDFs, which is the only one unless the export is split."""
        attempt, plan, documents = run.attempt, await self._plan(run.attempt), range(run.start, run.stop)
        contents = await contents_notes(self._store, attempt).read(documents) if plan.contents else {}
        merged = []
        for document, binder in zip(documents, await self._binders(run), strict=True):
            binder.printed |= contents.get(document, {})
            merged.append(await binder.merge(_new_key(attempt, "pdf"), run.concurrency))
        await document_notes(self._store, attempt).write(run.start, merged)
        return merged[-1].result

    @activity.defn
    async def pack_documents(self, attempt: AttemptKey) -> Result:
        documents = range(len((await self._plan(attempt)).documents))
        notes = await document_notes(self._store, attempt).read(documents)
        pdfs = [notes[document].result for document in documents]
        site = self._workshop.site(attempt)
        return await self._workshop.pool.call(pack_documents, site, pdfs, _new_key(attempt, "zip"))

    async def _binders(self, run: Run) -> list[Binder]:
        plan, site = await self._plan(run.attempt), self._workshop.site(run.attempt)
        bodies = {
            number: {p: bisect_left(plan.body, p) for p in document.sections if not plan.sections[p].contents}
            for number, document in enumerate(plan.documents[run.start : run.stop], run.start)
        }
        wanted = (note for body in bodies.values() for note in body.values())
        notes = await section_notes(self._store, run.attempt).read(wanted)
        return [
            Binder(
                self._workshop, self._engine, site, plan, number, {p: notes[note] for p, note in body.items()}
            )
            for number, body in bodies.items()
        ]

    async def _plan(self, attempt: AttemptKey) -> Plan:
        return await asyncio.to_thread(self._recent_plan, attempt)

    def _load_plan(self, attempt: AttemptKey) -> Plan:
        return Plan.decode(Inputs(self._store, attempt.export_id).load(attempt.plan))


def _new_key(attempt: AttemptKey, suffix: str) -> str:
    """Never the same twice, so that a stale try cannot overwrite the file that the record names."""
    return f"{keys.results(attempt.export_id, attempt.number)}{secrets.token_hex(8)}.{suffix}"
