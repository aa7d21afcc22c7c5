"""Shared prints and slices, in whole exports."""

import asyncio
import io
import re
import uuid
import zipfile

import pytest

from pressrun.document.identity import content_digest
from pressrun.errors import Crashed, TooLarge
from tests.support import pdfs
from tests.support.deployments import ended
from tests.support.reports import write_report
from tests.support.waiting import until

LETTERS = {
    "report.toml": """overlay = "overlay.html"
        [[section]]
        template = "letter.html"
        each = "letters"
        title = "{{ item.name }}"
    """,
    "letter.html": "<!DOCTYPE html><p style='{{ item.style }}'>Dear {{ item.name }}</p>"
    "<!-- {{ data.salt }} -->",
    "overlay.html": "<p style='position: absolute; bottom: 1cm'>For {{ item.name }}{{ item.footer }}</p>",
}
LEDGER = {
    "report.toml": 'overlay = "overlay.html"\n[[section]]\ntemplate = "ledger.html"\ntitle = "Ledger"',
    "ledger.html": """<!DOCTYPE html><style>@page { size: 300pt 240pt } {{ data.css }}</style>
        <!-- {{ data.salt }} -->
        <table><thead><tr><th>Amount</thead>
        {% for n in range(1, 241) %}<tr><td>row-{{ n }}{{ mark("amount", n) }}{% endfor %}</table>""",
    "overlay.html": "<p>Carried {{ marks.amount.before | sum }}</p>",
}


def letters(*names, **others):
    items = [{"name": name, "style": "", "footer": ""} | others.get(name, {}) for name in names]
    return {"salt": uuid.uuid4().hex, "letters": items}


def pdfs_in(archive):
    with zipfile.ZipFile(io.BytesIO(archive)) as opened:
        return [opened.read(name) for name in opened.namelist() if name.endswith(".pdf")]


@pytest.fixture
def sharing(deployment, monkeypatch):
    deployment.engine.most_sharing = 20
    # However slow the machine is, a batch is then one group.
    for name in ("_GROUP_SECONDS", "_LAST_START_SECONDS", "_LAST_END_SECONDS"):
        monkeypatch.setattr(f"pressrun.pipeline.make.items.{name}", 600)
    return deployment


@pytest.fixture
def ledger(tmp_path, monkeypatch):
    monkeypatch.setattr("pressrun.pipeline.printing.printer.ROWS_PER_SLICE", 80)
    return write_report(tmp_path / "ledger", "", LEDGER)


async def test_items_share_prints_and_keep_their_bytes_and_their_own_words(sharing, tmp_path):
    report, names = write_report(tmp_path / "letters", "", LETTERS), [f"Name{n}" for n in range(12)]
    data = letters(*names)

    _, together = await sharing.export(report, data, split=True, concurrency=1)
    prints = len(sharing.engine.printed)
    sharing.engine.most_sharing = 1
    _, alone = await sharing.export(report, data, split=True, concurrency=3, reuse=False)

    assert prints <= len(names)
    assert len(sharing.engine.printed) - prints == 2 * len(names)
    assert [*map(content_digest, pdfs_in(together))] == [*map(content_digest, pdfs_in(alone))]
    assert len({*map(content_digest, pdfs_in(alone))}) == len(names)
    for name, pdf in zip(names, pdfs_in(together), strict=True):
        assert [text.split() for text in pdfs.pdfium_texts(pdf)] == [["Dear", name, "For", name]]


async def test_two_exports_never_share_a_print(sharing, tmp_path):
    report = write_report(tmp_path / "letters", "", LETTERS)
    runs = [letters(*(f"{owner}{n}" for n in range(6))) for owner in ("Ours", "Theirs")]

    await asyncio.gather(*(sharing.export(report, data, split=True, concurrency=1) for data in runs))

    assert any(html.count("Dear") > 1 for html in sharing.engine.printed)
    assert not any("Ours" in html and "Theirs" in html for html in sharing.engine.printed)


async def test_bad_items_in_a_shared_print_fail_only_themselves(sharing, tmp_path):
    report = write_report(tmp_path / "letters", "", LETTERS)
    bad = {"B": {"style": "position: relative; left: -15mm"}, "C": {"footer": "\U0010fffd"}}

    status, archive = await sharing.export(
        report, letters(*"ABCDEFGH", **bad), split=True, concurrency=1, max_failed_items=2
    )

    assert status.failed_items == 2
    assert [pdfs.pdfium_texts(pdf)[0].split()[1] for pdf in pdfs_in(archive)] == [*"ADEFGH"]


async def test_the_items_around_a_template_error_still_share_a_print(sharing, tmp_path):
    files = LETTERS | {"letter.html": LETTERS["letter.html"] + "{{ 1 // (item.name not in 'CH') | int }}"}
    report = write_report(tmp_path / "letters", "", files)

    status, archive = await sharing.export(
        report, letters(*"ABCDEFGHIJ"), split=True, concurrency=1, max_failed_items=2
    )

    failed = await sharing.press.get(status.id).items(state="failed")
    assert [(item.index, item.reason.rpartition(": ")[2]) for item in failed] == [
        (3, "division by zero"),
        (8, "division by zero"),
    ]
    assert [pdfs.pdfium_texts(pdf)[0].split()[1] for pdf in pdfs_in(archive)] == [*"ABDEFGIJ"]
    assert any(html.count("Dear") > 2 for html in sharing.engine.printed)


async def test_an_item_does_not_wait_for_a_later_one_whose_template_never_ends(deploy, tmp_path):
    endless = "{% if item.name == 'D' %}" + "{% for _ in range(9999) %}" * 3 + "{% endfor %}" * 3
    files = LETTERS | {"letter.html": LETTERS["letter.html"] + endless + "{% endif %}"}
    report = write_report(tmp_path / "letters", "", files)
    deployment = await deploy(template_timeout=3600)

    job = await deployment.press.start(report, letters(*"ABCDEFGH"), split=True, concurrency=1)

    async def three_are_done():
        return [item.index for item in await job.items(state="done")] == [1, 2, 3]

    await until(three_are_done, "the items before the endless one")
    await job.cancel("the test is over")
    assert (await ended(job)).reason == "the test is over"


async def test_a_crash_costs_one_slice_of_a_long_table(deployment, ledger):
    async def crash_once(page):
        if "data-pressrun-break>" in page.html and ">row-200<" in page.html:
            deployment.engine.before = None
            raise Crashed("on purpose")

    deployment.engine.before = crash_once

    _, pdf = await deployment.export(ledger, {"css": "", "salt": uuid.uuid4().hex})

    started = deployment.engine.started
    assert len(started) - 1 == len(set(started)) == len(deployment.engine.printed)
    assert not any(html.count("row-") > 200 for html in started)
    seen = 0
    for text in pdfs.pdfium_texts(pdf):
        rows = [int(number) for number in re.findall(r"row-(\d+)", text)]
        assert rows == list(range(seen + 1, seen + 1 + len(rows)))
        assert (text.count("Amount"), re.findall(r"Carried (\d+)", text)) == (
            1,
            [str(seen * (seen + 1) // 2)],
        )
        seen += len(rows)
    assert seen == 240


async def test_the_status_counts_the_rows_of_a_long_table(deployment, ledger, monkeypatch):
    async def is_printing_rows():
        return re.fullmatch(
            r"[1-9]\d* of 240 rows of a long table printed", (await job.status()).working_on or ""
        )

    monkeypatch.setattr("pressrun.activities.interceptor._FIRST_NEWS_SECONDS", 0)
    release = deployment.engine.hold("data-pressrun-break>")
    job = await deployment.press.start(ledger, {"css": "", "salt": uuid.uuid4().hex})

    await until(is_printing_rows, "the second slice to show")
    release.set()

    assert (await ended(job)).working_on is None


async def test_a_table_that_cannot_be_sliced_and_is_too_large_fails_once_and_says_why(deployment, ledger):
    async def run_out(page):
        raise TooLarge("the browser needs more memory")

    deployment.engine.before = run_out

    status = await deployment.failure(ledger, {"css": "tr ~ tr { color: red }", "salt": ""})

    assert re.search(r'"Ledger".*needs more memory.*not printed in slices.*looks at all rows', status.reason)
    assert len(deployment.engine.started) == 1
