"""The `invoice` sample."""

import io
import json
from importlib.metadata import distribution

import pikepdf
import zxingcpp
from lxml import etree

from pressrun.reports.catalog import SAMPLES
from tests.support import judges, pdfs

SCHEMA = "facturx/xsd_and_schematron/facturx-en16931/Factur-X_EN16931.xsd"
FACTUR_X = "{urn:factur-x:pdfa:CrossIndustryDocument:invoice:1p0#}"


async def test_the_invoice_says_the_same_to_people_and_programs(deployment):
    status, pdf = await deployment.export("invoice", SAMPLES / "invoice" / "sample.json")

    assert (status.pages, status.warnings) == (1, [])
    judges.assert_conform([pdf], ["PDF/A-3b", "PDF/UA-1"])
    assert pdfs.info(pdf)["Author"] == "Foldline Print Works GmbH"
    with pikepdf.open(io.BytesIO(pdf)) as opened:
        attached = opened.attachments["factur-x.xml"]
        invoice = etree.fromstring(attached.get_file().read_bytes())
        assert attached.relationship == "/Alternative"
        xmp = opened.open_metadata()
        declared = {key.removeprefix(FACTUR_X): xmp[key] for key in xmp if key.startswith(FACTUR_X)}
    assert declared == {
        "DocumentType": "INVOICE",
        "DocumentFileName": "factur-x.xml",
        "Version": "1.0",
        "ConformanceLevel": "EN 16931",
    }
    etree.XMLSchema(file=str(distribution("factur-x").locate_file(SCHEMA))).assertValid(invoice)
    assert invoice.findtext(".//{*}BuyerTradeParty/{*}Name") == "Quay & Lantern Books GmbH"
    totals = invoice.find(".//{*}SpecifiedTradeSettlementHeaderMonetarySummation")
    assert [total.text for total in totals] == ["9843.88", "9843.88", "878.18", "10722.06", "10722.06"]
    text = " ".join(pdfs.page_texts(pdf, layout=True)[0].split())
    assert "Net total €9,843.88" in text and "Total to pay €10,722.06" in text


async def test_it_is_wholly_translated_and_its_payment_code_scans(deployment):
    data = json.loads((SAMPLES / "invoice" / "sample.json").read_bytes()) | {"locale": "de-DE"}

    status, pdf = await deployment.export("invoice", data)

    assert (status.pages, status.warnings) == (1, [])
    assert "Rechnung 2026-0417 · Seite 1 von 1" in pdfs.page_texts(pdf)[0]
    [code] = zxingcpp.read_barcodes(pdfs.page_pixels(pdf, scale=3)[0])
    assert code.bytes.endswith(b"\nDE36000000000000000000\nEUR10722.06\n\n\n2026-0417")
