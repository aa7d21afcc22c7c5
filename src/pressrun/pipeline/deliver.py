"""The delivering stage: the PDFs of a split export as a ZIP with an index."""

import csv
import io
import time
import zipfile
from collections.abc import Sequence

from pressrun.batches import AttemptKey
from pressrun.errors import temporary_folder
from pressrun.pipeline.context import AttemptContext, load_inputs, store_at
from pressrun.pipeline.outputs import document_outputs
from pressrun.pipeline.steps import StepRunner
from pressrun.progress import Result
from pressrun.reports.filenames import FORMULA_STARTS
from pressrun.store.results import read_result, save_result


async def pack_documents(steps: StepRunner, attempt: AttemptKey) -> Result:
    documents = range(len((await steps.plan(attempt)).documents))
    assembled = await document_outputs(steps.store, attempt).read(documents)
    pdfs = [assembled[document].result for document in documents]
    return await steps.run(attempt.export_id, write_zip, steps.context(attempt), pdfs)


def write_zip(context: AttemptContext, pdfs: Sequence[Result]) -> Result:
    store, documents = store_at(context.store), load_inputs(context).plan.documents
    index = io.StringIO()
    # Quoted, so that a spreadsheet that splits at semicolons finds no cell inside a title.
    rows = csv.writer(index, quoting=csv.QUOTE_NONNUMERIC)
    index.write("index,title,file,pages\r\n")
    with temporary_folder() as folder:
        target = folder / "packed.zip"
        with zipfile.ZipFile(target, "w") as archive:
            for document, pdf in zip(documents, pdfs, strict=True):
                member = zipfile.ZipInfo(document.filename, time.gmtime()[:6])
                member.file_size, member.external_attr = pdf.size, 0o644 << 16
                with archive.open(member, "w") as packed:
                    packed.writelines(read_result(store, pdf))
                rows.writerow([document.index, _as_text(document.title), document.filename, pdf.pages])
            # Without the byte order mark, Excel does not read it as UTF-8.
            archive.writestr("index.csv", index.getvalue().encode("utf-8-sig"))
        return save_result(store, context.export_id, context.attempt, target, sum(pdf.pages for pdf in pdfs))


def _as_text(cell: str) -> str:
    return f"'{cell}" if cell.startswith(FORMULA_STARTS) else cell
