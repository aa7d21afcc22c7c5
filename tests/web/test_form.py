import os

from playwright.async_api import expect

from tests.support import pdfs
from tests.support.reports import write_report
from tests.web.driving import button, card_of, download, lose_next_answer, reaches, start_export

JOINED = """
[params]
period = { type = "date" }
rate = { type = "decimal", default = "1.10" }
note = { type = "text", default = "Thank you" }

[tables.customers]
columns = { account = "text", name = "text" }

[tables.bookings]
columns = { account = "text", amount = "decimal" }
within = "customers"
on = "account"

[[section]]
template = "page.html"
each = "customers"
title = "{{ item.name }}"
"""
PAGE = (
    "{{ item.name }} {{ item.bookings[0].amount }} {{ params.period }} {{ params.rate }} [{{ params.note }}]"
)


async def test_the_form_follows_a_report_and_its_files_as_they_are_mended(
    page, address, add_report, tmp_path
):
    customers, bookings = tmp_path / "customers.csv", tmp_path / "bookings.csv"
    customers.write_text("account,name\nA1,Ada\n")
    bookings.write_text("account,amount\nZ9,2.50\n")
    form = page.locator("#export-form")
    problem = form.get_by_role("alert")
    await page.clock.install()
    await page.goto(address)
    await expect(button(page, "Start export")).to_be_visible()

    report = write_report(add_report("joined"), "colour = 1\n" + JOINED, {"page.html": PAGE})
    await page.clock.fast_forward(5000)
    await form.get_by_role("combobox").select_option("joined")
    await expect(problem).to_contain_text("colour")
    write_report(report, JOINED)
    await page.clock.fast_forward(5000)
    await expect(problem).to_be_empty()

    await form.get_by_label("customers").set_input_files(customers)
    await form.get_by_label("bookings").set_input_files(bookings)
    await form.get_by_label("period").fill("2026-03-31")
    await form.get_by_label("note").clear()
    await button(page, "Start export").click()
    await expect(problem).to_contain_text('"Z9" matches none of customers')

    bookings.write_text("account,amount\nA1,2.50\n")
    os.utime(bookings, (1, 1))
    await button(page, "Start export").click()
    await expect(problem).to_have_text("bookings.csv changed or moved after you chose it. Choose it again.")
    await expect(form.get_by_label("bookings")).to_be_focused()
    await form.get_by_label("bookings").set_input_files(bookings)
    await expect(problem).to_be_empty()
    card = await start_export(page)

    await reaches(card, "Done")
    name, pdf = await download(page, card)
    assert pdfs.page_texts(pdf)[0].strip() == "Ada 2.50 2026-03-31 1.10 []"
    await expect(card).to_contain_text(f"{name} · PDF · expires ")


async def test_a_start_whose_answer_was_lost_is_not_made_twice(page, deployment, address):
    async def ids():
        return {status.id for status in (await deployment.press.list(limit=200)).items}

    async def run_sample(accounts):
        await page.get_by_label("Accounts").fill(accounts)
        await button(page, "Run sample").click()

    async def lose_a_start():
        before = await ids()
        await lose_next_answer(page, "**/api/combined-reports?*")
        await run_sample("1")
        await expect(page.locator("#sample form").get_by_role("alert")).to_contain_text("cannot be reached")
        (started,) = await ids() - before
        return started

    deployment.engine.hold()
    card = page.locator("#sample .export")
    await page.goto(address)

    first = await lose_a_start()
    await page.reload()
    await run_sample("1")
    await expect(card).to_have_attribute("data-id", first)

    second = await lose_a_start()
    await run_sample("2")
    await expect(card).to_contain_text("of 3 sections")
    await expect(card_of(page, second)).to_contain_text("of 2 sections")
