"""The samples, exported by the real command and read back with PDFium."""

import io
import os
import re
import subprocess
import sys
import zipfile
from decimal import Decimal
from pathlib import Path

import pypdfium2
import pytest
from PIL import Image

from pressrun.samples.assessment import assessment_data
from pressrun.samples.combined import combined_data
from tests.samples.sample_files import SAMPLES, readable_json

pytestmark = pytest.mark.server


@pytest.fixture
def export(tmp_path):
    """Gives the file's bytes and what the command said."""

    def run(report, data, *options):
        if isinstance(data, dict):
            (tmp_path / "data.json").write_text(readable_json(data), encoding="utf-8")
            data = tmp_path / "data.json"
        output = tmp_path / ("out.zip" if "--split" in options else "out.pdf")
        command = [Path(sys.executable).with_name("pressrun"), "export", report, data, "-o", output, *options]
        environment = {**os.environ, "PRESSRUN_HOME": str(tmp_path / "home")}
        result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
        said = result.stdout + result.stderr
        assert result.returncode == 0, said
        assert "warning" not in said.lower(), said
        return output.read_bytes(), said

    return run


def page_texts(pdf):
    with pypdfium2.PdfDocument(pdf) as document:
        return [" ".join(page.get_textpage().get_text_range().split()) for page in document]


def text_by_file(archive):
    with zipfile.ZipFile(io.BytesIO(archive)) as files:
        names = [name for name in files.namelist() if name.endswith(".pdf")]
        return {name: " ".join(page_texts(files.read(name))) for name in names}


def test_the_combined_reports_index_leads_to_statements_of_three_pages(export):
    data = combined_data(4)
    pdf, said = export("combined", data)
    pages = page_texts(pdf)
    assert "5 sections" in said
    for account in data["accounts"]:
        first = int(re.search(rf"{account['number']} {account['holder']} (\d+)", pages[1])[1])
        assert first % 2 == 1
        for offset, text in enumerate(pages[first - 1 : first + 2]):
            assert account["number"] in text
            assert "Date Description Method" in text
            assert f"Page {offset + 1} of 3 of this statement Page {first + offset} of {len(pages)}" in text


def test_a_statement_is_the_same_whatever_the_other_accounts(export):
    export("combined", combined_data(3))
    archive, said = export("combined", combined_data(4), "--split")
    assert "4 sections, 3 reused" in said
    statements = text_by_file(archive)
    assert len(statements) == 4
    for name, text in statements.items():
        (number,) = set(re.findall(r"4100-\d{6}", text))
        assert name == f"statement-{number}-2026-09.pdf"


def test_the_assessment_has_over_100_pages(export):
    pages = page_texts(export("assessment", SAMPLES / "reports/assessment/sample.json")[0])
    assert len(pages) > 100
    assert "Page" not in pages[0]
    assert "Translations" in " ".join(pages[1:4])
    assert "Checking again" in pages[-1]
    assert "Page ii" in pages[1]
    assert re.search(r"Page B-\d$", pages[-1])
    assert "(see page A-1)" in " ".join(pages)
    figure, label = re.search(r"(\w+: scores by category) (\d+)", " ".join(pages[1:5])).groups()
    assert figure in next(text for text in pages if text.endswith(f"Page {label}"))


def test_the_assessment_takes_sent_screenshots_and_drops_its_optional_chapter(export, tmp_path):
    data = assessment_data()
    data.update(languages=[], chapters=data["chapters"][:1])
    data["chapters"][0]["findings"][0]["observed"] = "![A sent picture](files/shot.png)"
    (tmp_path / "files").mkdir()
    Image.new("RGB", (77, 33), "teal").save(tmp_path / "files/shot.png")
    pdf, _ = export("assessment", data, "--files", tmp_path / "files")
    assert "Translations" not in " ".join(page_texts(pdf))
    with pypdfium2.PdfDocument(pdf) as document:
        objects = [found for page in document for found in page.get_objects()]
        assert (77, 33) in [found.get_px_size() for found in objects if isinstance(found, pypdfium2.PdfImage)]


def test_the_starter_exports_whole_and_split(export):
    starter = SAMPLES / "starter"
    customers = ["Amberfield Bakery", "Juniper Bay Cycles", "Mossgate Florists"]
    pages = page_texts(export(starter, starter / "sample.csv")[0])
    assert all(customer in pages[1] for customer in customers)
    [first] = [number for number, text in enumerate(pages) if "Carried forward" in text]
    amounts = re.findall(r"\d\.\d \$([\d,.]+)", pages[first].partition("Work done")[2])
    total = sum(Decimal(amount.replace(",", "")) for amount in amounts)
    assert f"Carried forward ${total:,}" in pages[first]
    assert f"Brought forward ${total:,}" in pages[first + 1]
    statements = text_by_file(export(starter, starter / "sample.csv", "--split")[0])
    assert {name: [c for c in customers if c in text] for name, text in statements.items()} == {
        f"{customer}.pdf": [customer] for customer in customers
    }
