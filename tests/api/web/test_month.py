"""A month's run from its source to the last reissued bill, with no terminal."""

import io
import json
import zipfile
from decimal import Decimal
from types import SimpleNamespace

import pytest
from playwright.async_api import expect

from tests.api.web.driving import (
    MARKUP,
    button,
    confirm,
    download,
    fits_a_phone,
    link,
    lose_next_answer,
    reaches,
    start_export,
)
from tests.support import deployments
from tests.support.deployments import content_of
from tests.support.relay import HANG_UP, Relay
from tests.support.reports import write_report
from tests.support.statements import as_lines, texts

BILLS = """
title = "Bills"

[params]
month = { type = "text", default = "March" }

[[section]]
template = "bill.html"
each = "customers"
key = "{{ item.key }}"
title = "Bill {{ item.key }}"
filename = "{{ item.key }}"

[channel.email]
type = "email"
when = "item.by == 'email'"
to = "{{ item.key }}@example.org"
from = "bills@example.org"
subject = "Your bill"
text = "mail.txt"

[channel.post]
type = "print"
when = "item.by == 'post'"
"""
FILES = {
    "bill.html": '<h1>{{ item.key }} owes {{ item.sum }}</h1>{{ record("gross", item.sum) }}'
    '<p style="break-before: page">Terms</p>',
    "mail.txt": "Your bill is attached.",
}
SENT = {"split": True, "deliver": {"email": "relay", "post": "out"}}


def customers(**sums):
    return [{"key": key, "sum": sum, "by": "post" if key == "P" else "email"} for key, sum in sums.items()]


@pytest.fixture(scope="module")
async def _office(temporal_address, tmp_path_factory):
    folder = tmp_path_factory.mktemp("office")
    for name in ("in", "out"):
        (folder / name).mkdir()
    async with Relay() as relay:
        settings = {
            "sources": f"in={folder / 'in'}",
            "destinations": f"out={folder / 'out'},relay={relay.target}",
            "named_keys": "clerk=clerk-key",
            "secret": "s" * 32,
        }
        async with (
            deployments.deploy(temporal_address, folder, **settings) as deployment,
            deployments.serving(deployment.press) as http,
        ):
            write_report(deployment.reports / "bills", BILLS, FILES)
            yield SimpleNamespace(
                press=deployment.press, folder=folder, relay=relay, address=str(http.base_url)
            )


@pytest.fixture
async def office(_office, page):
    """A deployment with a source, a mail relay and a named key, which the tab has."""
    _office.relay.mails, _office.relay.answer = [], lambda stage, address: None
    await page.add_init_script("sessionStorage.setItem('pressrun.key', 'clerk-key')")
    return _office


def recipients(relay):
    return sorted(mail.recipients[0][0] for mail in relay.mails)


async def test_release_counts_only_the_messages_that_can_go(page, office):
    job = await office.press.start("bills", items=customers(A=1, P=2, **{"no one": 3}), hold=True, **SENT)
    await job.wait()
    await page.goto(office.address)
    await link(page.locator(f'[data-id="{job.id}"]'), "Review").click()

    await button(page, "Release").click()

    dialog = page.get_by_role("dialog")
    await expect(dialog.get_by_role("listitem")).to_have_text(["1 by email", "1 by post"])
    await expect(dialog).to_contain_text("This leaves out 1 message")


async def test_a_run_is_started_from_a_source_reviewed_released_and_followed_up(page, office):
    await (await office.press.start("bills", items=customers(A=1, B=2, P=4, Z=9), split=True)).wait()
    (office.folder / "in" / "march.jsonl").write_bytes(as_lines(customers(A=1, B=2.5, C=3, P=4)))
    answers = {("RCPT", "B"): f"550 No such user {MARKUP}", ("DOT", "C"): HANG_UP}
    office.relay.answer = lambda stage, address: answers.pop((stage, address[:1]), None)
    await page.goto(office.address)

    await page.get_by_role("combobox", name="Report").select_option("bills")
    await page.get_by_label("Read from").select_option("source")
    await page.get_by_label("Path of the items").fill("in/march.jsonl")
    await page.get_by_label("Deliver email to").select_option("relay")
    await expect(page.get_by_label("Deliver post to").get_by_role("option")).to_have_text(["Nowhere", "out"])
    await page.get_by_label("Deliver post to").select_option("out")
    await page.get_by_label("Hold until it is released").check()
    await page.get_by_text("More options").click()
    await page.get_by_label("Expected items").fill("4")
    await page.get_by_label("Expected gross").fill("10.40")
    card = await start_export(page)
    await reaches(card, "Failed")
    await expect(card).to_contain_text("bills · in/march.jsonl · ")
    assert await fits_a_phone(page)

    await link(card, "Review").click()
    gross = page.get_by_role("region", name="Totals").get_by_role("row", name="gross").get_by_role("cell")
    await expect(gross).to_have_text(["10.5", "10.40", "Differs"])
    await page.get_by_label("Expected gross").fill("10.50")
    await button(page, "Retry with these figures").click()
    await expect(gross).to_have_text(["10.5", "10.50", "Agrees"])
    await expect(page.get_by_text("Started by clerk")).to_be_visible()

    samples = page.get_by_role("region", name="Samples")
    await button(samples, "Next sample").click()
    await expect(samples).to_contain_text("Sample 2 of 4")
    await expect(samples).to_contain_text("Chosen because: ")
    await button(samples, "Next page").click()
    await expect(samples.get_by_role("img", name="Page 2 of Bill")).not_to_have_js_property("width", 300)
    await button(samples, "Previous page").click()
    changes = page.get_by_role("region", name="What changed")
    await expect(changes).to_contain_text("1 changed, 1 added, 1 removed, 2 the same")
    await changes.get_by_text("figures changed").click()
    await expect(changes.locator("details[open] ins")).to_have_text("2.5")
    assert await fits_a_phone(page)

    await button(page, "Release").click()
    await expect(page.get_by_role("dialog").get_by_role("listitem")).to_have_text(["3 by email", "1 by post"])
    assert await fits_a_phone(page)
    assert recipients(office.relay) == []
    await confirm(page, "Release now")

    rows, owner = page.locator(".item"), page.locator(".owner")
    await expect(owner).to_contain_text("Delivery finished")
    await expect(rows.get_by_role("heading")).to_have_text(["Bill C", "Bill B", "Bill A"])
    await expect(rows.nth(1)).to_contain_text(f"No such user {MARKUP}")
    await button(page, "Select all unknown and refused").click()
    await expect(page.get_by_text("2 items selected")).to_be_visible()
    assert await fits_a_phone(page)
    await button(page.get_by_label("Selected items"), "Send by post").click()
    await confirm(page, "Send now")
    await expect(page.get_by_role("row", name="post").get_by_role("cell")).to_have_text(["3", "0", "0", "0"])
    async with page.expect_download() as manifest:
        await link(page, "manifest.csv").last.click()
    assert "first_page" in (await (await manifest.value).path()).read_text("utf-8-sig")

    await button(page, "Select all unknown and refused").click()
    await expect(page.get_by_text("went by another channel are not selected")).to_be_visible()
    await expect(page.get_by_label("Selected items")).to_have_count(0)

    await button(page.locator("#delivery-2"), "Send again").click()
    await confirm(page, "Send now")
    await expect(page.locator("#delivery-2 .delivery").first).to_contain_text("Sent")
    assert recipients(office.relay) == ["A", "B", "C"]

    await link(page, "History").click()
    entries = page.get_by_role("list", name="History").get_by_role("listitem")
    actions = ["Started", "Retried", "Released", "Sent", "Sent"]
    await expect(entries).to_contain_text([f"{action} by clerk" for action in actions])
    assert await fits_a_phone(page)


async def test_a_customer_is_found_and_reissued_and_a_changed_run_is_not_released_unseen(page, office):
    exact = "12345678901234567890.10"
    job = await office.press.start("bills", items=customers(K=Decimal(exact)), hold=True, **SENT)
    await job.wait()
    await page.goto(f"{office.address}/#review/{job.id}")
    await expect(button(page, "Release")).to_be_visible()

    await link(page, "Customers").click()
    await page.get_by_label("Customer's key").fill(" K ")
    await expect(link(page, "Bill K")).to_be_visible()
    assert await fits_a_phone(page)
    await link(page, "Bill K").click()
    element = page.get_by_label("Element")
    text = await element.input_value()
    assert f'"sum": {exact}' in text
    await element.fill(text.replace(": 1", ": 9"))
    await page.get_by_label("Reason").fill(MARKUP)
    await lose_next_answer(page, "**/reissue")
    for problem in ("It may have got through.", ""):
        await button(page, "Reissue").click()
        await confirm(page, "Reissue now")
        await expect(page.locator("form").get_by_role("alert")).to_contain_text(problem)
    await expect(page.get_by_label("Reason")).to_have_value("")

    await expect(page.locator("#document")).to_contain_text("version 2")
    await expect(page.get_by_role("list", name="History")).to_contain_text(MARKUP)
    await expect(page.get_by_role("img", name="Page 1 of Bill K")).to_be_visible()
    await expect(element).to_have_value(text.replace(": 1", ": 9"))
    assert texts(await content_of(job, 1))[0] == f"K owes 9{exact[1:]}"
    assert await fits_a_phone(page)
    await page.get_by_label("Version").select_option("1")
    assert texts((await download(page, page))[1])[0] == f"K owes {exact}"

    await link(page, "Review").click()
    await expect(button(page, "Review attempt 2")).to_be_visible()
    await expect(button(page, "Release")).to_have_count(0)
    await button(page, "Review attempt 2").click()
    await expect(button(page, "Release")).to_be_visible()


async def test_a_schedule_is_made_and_edited_and_keeps_what_the_form_has_no_field_for(page, office):
    await page.goto(f"{office.address}/#schedules")
    await link(page, "New schedule").click()
    await page.get_by_label("Name", exact=True).fill("monthly")
    await page.get_by_label("When").fill("0 6 1 *")
    await page.get_by_label("Time zone").fill("Europe/Dublin")
    await page.get_by_role("combobox", name="Report").select_option("bills")
    await page.get_by_label("Path of the items").fill("in/{{ yesterday }}.jsonl")
    await page.get_by_label("Deliver email to").select_option("relay")
    await page.get_by_label("Deliver post to").select_option("out")
    await page.get_by_label("Expected gross").fill("10.50")
    await page.get_by_label("Days to keep it").fill("90")
    await page.get_by_label("Other fields").fill('{"data": {"2": 0.10, "1": ["a, {b}", {}]}}')
    await button(page, "Save schedule").click()
    await expect(page.locator("form").get_by_role("alert")).to_contain_text("cron")
    await page.get_by_label("When").fill("0 6 1 * *")
    await button(page, "Save schedule").click()

    await button(page, "Pause").click()
    await reaches(page.get_by_role("article", name="monthly"), "Paused")
    assert await fits_a_phone(page)
    await link(page, "Edit").click()
    await page.get_by_label("Hold until it is released").check()
    assert await fits_a_phone(page)
    await button(page, "Save schedule").click()
    await expect(link(page, "Edit")).to_be_visible()

    saved = await office.press.schedules.get("monthly")
    assert (saved.cron, saved.timezone, saved.paused) == ("0 6 1 * *", "Europe/Dublin", True)
    assert json.dumps(saved.export.pop("data"), default=str) == '{"2": "0.10", "1": ["a, {b}", {}]}'
    assert saved.export == SENT | {
        "report": "bills",
        "params": {},
        "hold": True,
        "retention": 90 * 86400,
        "expect": {"gross": "10.50"},
        "source": {"items": "in/{{ yesterday }}.jsonl"},
    }
    await button(page, "Delete").click()
    await confirm(page, "Delete schedule")
    await expect(page.get_by_text("None yet.")).to_be_visible()


async def test_a_report_is_uploaded_replaced_and_taken_back(page, office):
    async def upload(template):
        with zipfile.ZipFile(archive := io.BytesIO(), "w") as files:
            files.writestr("report.toml", '[[section]]\ntemplate = "page.html"\ntitle = "Note"')
            files.writestr("page.html", template)
        chosen = {"name": "note.zip", "mimeType": "application/zip", "buffer": archive.getvalue()}
        await page.get_by_label("ZIP file").set_input_files(chosen)
        await button(page, "Upload").click()

    await page.goto(f"{office.address}/#reports")
    await page.get_by_label("Name", exact=True).fill("note")
    versions = page.get_by_role("article", name="note").get_by_role("listitem")

    await upload("{% if %}")
    await expect(page.locator("form").get_by_role("alert")).to_contain_text("page.html, line 1")
    await upload("First")
    await expect(versions).to_have_count(1)
    await upload("Second")
    await confirm(page, "Replace report")
    await expect(versions).to_contain_text(["Current", "Use this version"])
    assert await fits_a_phone(page)

    await button(page, "Use this version").click()
    await confirm(page, "Use it now")
    await expect(versions).to_contain_text(["Use this version", "Current"])
    async with page.expect_download() as started:
        await button(versions.last, "Download").click()
    with zipfile.ZipFile(await (await started.value).path()) as files:
        assert files.read("page.html") == b"First"
