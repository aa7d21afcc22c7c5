from playwright.async_api import expect

from tests.support import pdfs
from tests.support.reports import letters
from tests.web.driving import button, choose, download, json_file, reaches, start_export


async def test_a_key_is_asked_for_kept_and_forgotten(page, deploy, serve):
    settings = {"api_keys": ["right"], "secret": "s" * 32, "temporal_ui_url": "http://localhost:8233"}
    http = await serve(await deploy(**settings, tenant_keys="acme=theirs"))
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    await page.goto(str(http.base_url))
    key = page.get_by_label("API key")

    await expect(key).to_be_focused()
    for wrong in ("wrong", "ключ"):
        await key.fill(wrong)
        await key.press("Enter")
        await expect(page.get_by_text("That key is not valid.")).to_be_visible()
    await key.fill("right")
    await key.press("Enter")

    await choose(page, "letters", json_file(letters(1)))
    card = await start_export(page)
    await page.reload()
    await reaches(card, "Done")
    assert pdfs.page_texts((await download(page, card))[1])[0].strip() == "Body of L1."
    run = f"http://localhost:8233/namespaces/default/workflows/{await card.get_attribute('data-id')}"
    await expect(card.get_by_role("link", name="Open in Temporal")).to_have_attribute("href", run)
    assert all(url.startswith(str(http.base_url)) and "right" not in url for url in requested)

    schedules = page.get_by_role("link", name="Schedules")
    await expect(schedules).to_be_visible()

    await button(page, "Forget key").click()
    await expect(key).to_be_visible()
    await expect(card).to_have_count(0)

    await key.fill("theirs")
    await key.press("Enter")
    await expect(page.get_by_text("Tenant: acme")).to_be_visible()
    await expect(page.get_by_text("None yet. Run the sample")).to_be_visible()
    await expect(schedules).to_be_hidden()
