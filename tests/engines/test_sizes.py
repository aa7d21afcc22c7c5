"""Huge files print or are refused by name, and never end the browser."""

import base64
import io
import random

import pytest
from PIL import Image

from pressrun.errors import ReportError
from pressrun.reports.page import Asset, Page
from tests.support import pdfs
from tests.support.images import png

HUGE = 80 * 2**20
URL = f"/art/scan.png?pressrun={'0' * 32}"


async def test_what_chromium_cannot_take_is_refused_by_name(chromium):
    await chromium.version()
    browser = chromium._browser

    with pytest.raises(ReportError, match=r"art/scan.png is 80.0 MiB, and Chromium takes at most 74 MiB"):
        await chromium.print(
            Page(f"<img src='{URL}'>", {URL: Asset(png("red").ljust(HUGE), "image/png")}), "test"
        )
    with pytest.raises(ReportError, match=r"its HTML is 80.0 MiB"):
        await chromium.print(Page("語" * (HUGE // 3)), "test")

    assert browser.alive


async def test_a_huge_page_stays_out_of_the_shared_browser(own_chromium):
    page = Page(f"<img src='{URL}'>", {URL: Asset(png("red").ljust(25 * 2**20), "image/png")})

    assert len(pdfs.image_objects((await own_chromium.print(page, "test")).pdf)) == 1
    assert own_chromium._browser is None


async def test_html_that_would_outgrow_a_message_once_escaped_still_prints(chromium):
    html = "<p>Text<!--" + "\x01" * (15 * 2**20)

    assert pdfs.pdfium_texts((await chromium.print(Page(html), "test")).pdf) == ["Text"]


async def test_a_pdf_arrives_in_pieces_up_to_a_limit(chromium, monkeypatch):
    noise = io.BytesIO()
    Image.frombytes("RGB", (700, 700), random.Random(1).randbytes(700 * 700 * 3)).save(noise, "PNG")
    page = Page(f"<img src='data:image/png;base64,{base64.b64encode(noise.getvalue()).decode()}'>")

    pdf = (await chromium.print(page, "test")).pdf

    assert len(pdf) > 2**20
    pdfs.assert_valid(pdf)
    monkeypatch.setattr("pressrun.engines.tab.MOST_PDF_BYTES", 2**20)
    with pytest.raises(ReportError, match="its PDF is larger than"):
        await chromium.print(page, "test")
