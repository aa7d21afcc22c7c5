"""The delivering stage: a split export's ZIP, and the last files that go to a destination."""

import shutil
import time
import zipfile
import zlib
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import IO

from pressrun.batches import AttemptKey
from pressrun.errors import temporary_folder
from pressrun.pipeline.context import AttemptContext, load_inputs, load_plan, store_at
from pressrun.pipeline.indexes import Indexes
from pressrun.pipeline.outputs import AssembledDocument, Warnings, document_outputs
from pressrun.pipeline.register import FAILED_LIST, ShardedRegister, WholeRegister
from pressrun.pipeline.steps import StepRunner
from pressrun.progress import Result
from pressrun.store.archives import directory_end, directory_entry, member_header
from pressrun.store.base import CHUNK_BYTES
from pressrun.store.formats import Manifest
from pressrun.store.items import ItemFile, ItemStore
from pressrun.store.pieces import Piece
from pressrun.store.places import Destination
from pressrun.store.results import read_result, save_pieced_result, save_result


async def pack_documents(steps: StepRunner, attempt: AttemptKey) -> Result:
    documents = range(len((await steps.plan(attempt)).documents))
    assembled = await document_outputs(steps.store, attempt).read(documents)
    pdfs = [assembled[document].result for document in documents]
    return await steps.run(attempt.export_id, write_zip, steps.context(attempt), pdfs)


def write_zip(context: AttemptContext, pdfs: Sequence[Result]) -> Result:
    store, plan = store_at(context.store), load_inputs(context).plan
    with temporary_folder() as folder:
        with zipfile.ZipFile(target := folder / "packed.zip", "w") as archive:
            with Indexes(folder, keyed=plan.keyed) as indexes:
                for document, pdf in zip(plan.documents, pdfs, strict=True):
                    member = zipfile.ZipInfo(document.filename, time.gmtime()[:6])
                    member.file_size, member.external_attr = pdf.size, 0o644 << 16
                    with archive.open(member, "w") as packed:
                        packed.writelines(read_result(store, pdf))
                    key = plan.keys.get(document.index)
                    indexes.add_pdf(document.index, document.title, document.filename, pdf.pages, key)
            for file in indexes.files:
                archive.write(file, file.name)
        return save_result(store, context.export_id, context.attempt, target, sum(pdf.pages for pdf in pdfs))


async def deliver_document(steps: StepRunner, attempt: AttemptKey) -> None:
    """A combined export's one PDF, and its index."""
    if destination := await steps.destination(attempt):
        pdf = (await document_outputs(steps.store, attempt).read([0]))[0].result
        arguments = steps.settings.store_location, await steps.manifest(attempt), pdf, destination
        await steps.run(attempt.export_id, copy_document, *arguments)


def copy_document(location: str, manifest: Manifest, pdf: Result, destination: Destination) -> None:
    store, summary = store_at(location), manifest.summary
    with temporary_folder() as folder:
        with (copy := folder / "document.pdf").open("wb") as file:
            file.writelines(read_result(store, pdf))
        with Indexes(folder, keyed=load_plan(store, manifest.id, summary.plan).keyed) as indexes:
            indexes.add_pdf(1, summary.title, summary.filename, pdf.pages, None)
            for item in WholeRegister(store, manifest).after(state="failed") if summary.items else ():
                indexes.add_failure(item)
        destination.put([(summary.filename, copy)])
        if manifest.attempt > 1:
            destination.remove_pdfs_except([summary.filename])
        indexes.deliver(destination)


async def pack_items(steps: StepRunner, attempt: AttemptKey) -> Result:
    """A mass run's ZIP and its index."""
    arguments = steps.settings.store_location, await steps.manifest(attempt), await steps.destination(attempt)
    packed = await steps.run(attempt.export_id, list_items, *arguments)
    await document_outputs(steps.store, attempt).write(0, [packed])
    return packed.result


def list_items(location: str, manifest: Manifest, destination: Destination | None) -> AssembledDocument:
    store = store_at(location)
    register, stored = ShardedRegister(store, manifest), ItemStore(store, manifest.id, manifest.attempt)
    failed, pages, warnings = [], 0, Warnings()
    warnings.add(register.plan.warnings)
    with temporary_folder() as folder, (folder / "directory").open("w+b") as directory:
        archive = _PiecedZip(directory)
        with Indexes(folder, keyed=register.plan.key_index is not None) as indexes:
            for item in register.after():
                if item.file:
                    archive.add(item.file)
                    indexes.add_pdf(item.index, item.title, item.file.name, item.file.pages, item.key)
                    pages += item.file.pages
                    warnings.add(item.warnings)
                else:
                    indexes.add_failure(item)
                    failed.append(item)
        stored.save_list(FAILED_LIST, failed)
        ending, key = archive.end(indexes.files, folder / "ending"), stored.new_pack()
        store.put_file(key, ending)
        pieces = [*archive.pieces, Piece(key, 0, ending.stat().st_size)]
        result = save_pieced_result(store, manifest.id, manifest.attempt, pieces, pages)
        if destination:
            # An attempt that was not done may have delivered files under names that this one does not use.
            if manifest.attempt > manifest.summary.mends + 1:
                destination.remove_pdfs_except({item.file.name for item in register.after() if item.file})
            indexes.deliver(destination)
    return AssembledDocument(result, warnings.listed())


class _PiecedZip:
    """A ZIP whose PDFs stay in their packs. Only its end, with the indexes and the directory, is new."""

    def __init__(self, directory: IO[bytes]) -> None:
        self._directory = directory
        self._size = self._members = 0
        self.pieces: list[Piece] = []

    def add(self, file: ItemFile) -> None:
        start, stop = file.header, file.start + file.size
        self._list(file.name, file.size, file.crc, file.made_at, stop - start)
        if self.pieces and (self.pieces[-1].key, self.pieces[-1].stop) == (file.pack, start):
            start = self.pieces.pop().start
        self.pieces.append(Piece(file.pack, start, stop))

    def end(self, files: Iterable[Path], target: Path) -> Path:
        with target.open("wb") as ending:
            for path in files:
                size, crc, now = path.stat().st_size, 0, int(time.time())
                with path.open("rb") as file:
                    for chunk in iter(partial(file.read, CHUNK_BYTES), b""):
                        crc = zlib.crc32(chunk, crc)
                    self._list(
                        path.name,
                        size,
                        crc,
                        now,
                        ending.write(member_header(path.name, size, crc, now)) + size,
                    )
                    file.seek(0)
                    shutil.copyfileobj(file, ending)
            last = directory_end(self._members, self._size, self._directory.tell())
            self._directory.seek(0)
            shutil.copyfileobj(self._directory, ending)
            ending.write(last)
        return target

    def _list(self, name: str, size: int, crc: int, made_at: int, with_header: int) -> None:
        self._directory.write(directory_entry(name, size, crc, made_at, self._size))
        self._size += with_header
        self._members += 1
