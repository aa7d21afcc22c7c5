"""However a page reaches the browser, it prints as it would from its folder on a new tab."""

import base64
from dataclasses import replace

import pytest
from playwright.async_api import async_playwright

from pressrun.embedded.chromium import find_chromium
from pressrun.engines.browser import Browser
from pressrun.engines.contents import needs_rehearsal
from pressrun.reports.catalog import SAMPLES
from tests.support import pdfs
from tests.support.images import png, svg
from tests.support.reports import write_report

pytestmark = pytest.mark.server

FONTS = SAMPLES / "combined" / "assets" / "fonts"
REGULAR, BOLD = ((FONTS / f"Inter-{weight}.ttf").read_bytes() for weight in ("Regular", "SemiBold"))
SMALL = "<style>@page { size: 300pt 240pt; margin: 20pt }</style>"
DATA_URL = f"data:image/png;base64,{base64.b64encode(png('purple')).decode()}"
STYLED = f"""<!DOCTYPE html><link rel="stylesheet" href="assets/css/main.css">{SMALL}
<h1>Quarterly figures</h1><div class="tile"></div>
<img src="assets/a/logo.png"><img src="assets/b/logo.png">"""
# The body of a table inherits the font's size only outside quirks mode.
MODE = f"{SMALL}<body style='font-size: 30px'><table><tr><td>Cell<td><img src='dot.png'></table>"


def styled_files(font, colour):
    return {
        "assets/css/main.css": '@import "parts/type.css"; .tile{height:50px;background:url(../tile.png)}',
        "assets/css/parts/type.css": """@font-face { font-family: Brand; src: url("../../fonts/brand.ttf") }
            body > h1 { font: 20pt Brand }""",
        "assets/fonts/brand.ttf": font,
        "assets/tile.png": png(colour),
        "assets/a/logo.png": png("green"),
        "assets/b/logo.png": png(colour),
    }


PAGES = {
    "styled": (STYLED, styled_files(REGULAR, "red")),
    "same names, other files": (STYLED, styled_files(BOLD, "blue")),
    "a font that only the last page had": (f"<!DOCTYPE html>{SMALL}<p style='font:1em Brand'>Plain", {}),
    "quirks": (MODE, {"dot.png": png("red")}),
    "standards": (f"<!DOCTYPE html>{MODE}", {"dot.png": png("red")}),
    "an old doctype": (
        f'<!DOCTYPE HTML PUBLIC "-//W3C//DTD HTML 4.01 Transitional//EN">{MODE}',
        {"dot.png": png("red")},
    ),
    "svg": (
        f"""<!DOCTYPE html>{SMALL}<img src="art/red%20dot.svg">
        <div style="height: 40px; background: url('art/blue.svg')"></div>
        <svg width="200" height="50"><linearGradient id="fade"><stop stop-color="red"/><stop offset="1"/>
        </linearGradient><rect x="50" width="40" height="40" fill="url(#fade)"/><use href="art/blue.svg#dot"/>
        <image x="100" xlink:href="art/green.png" width="40" height="40"/></svg>""",
        {"art/red dot.svg": svg("red"), "art/blue.svg": svg("blue"), "art/green.png": png("green")},
    ),
    "only in print": (
        """<!DOCTYPE html><link rel="stylesheet" media="print" href="print.css"><ul><li>One</ul>
        <picture><source media="print" srcset="b.png 1x"><img src="a.png"></picture>
        <pre>\n\nTwo</pre><p style="break-before: page">Three<img loading="lazy" src="a.png">""",
        {
            "print.css": """@font-face { font-family: Foot; src: url(foot.ttf) }
                @page { size: A6 landscape; margin: 40pt; background: url(page.png);
                  @bottom-center { content: "Page " counter(page); font-family: Foot }
                  @top-left { content: url(b.png) } }
                pre { font: inherit }
                li { list-style-image: url(bullet) } li::after { content: url(a.png) }""",
            "foot.ttf": BOLD,
            "page.png": png("ivory"),
            "bullet": png("black", (8, 8)),
            "a.png": png("red"),
            "b.png": png("blue"),
        },
    ),
    "no image in its styles": (
        f"""<!DOCTYPE html><link rel="stylesheet" href="main.css">{SMALL}<h1>Figures</h1>
        <img src="red.svg"><img srcset="green.png 1x"><img src="{DATA_URL}"><p>Wide</p>
        <svg width="200" height="50"><linearGradient id="fade"><stop stop-color="red"/><stop offset="1"/>
        </linearGradient><rect width="40" height="40" fill="url(#fade)"/>
        <image x="100" href="blue.png" width="40" height="40"/></svg>""",
        {
            "main.css": """@import "type.css"; html { display: block !important }
                p { width: 50vw; border: solid } @media (min-width: 600px) { p { color: red } }
                @page { @bottom-center { content: "Page " counter(page); font-family: Foot } }""",
            "type.css": """@font-face { font-family: Brand; src: url(brand.ttf) } h1 { font: 20pt Brand }
                @font-face { font-family: Foot; src: url(foot.ttf) }""",
            "brand.ttf": REGULAR,
            "foot.ttf": BOLD,
            "red.svg": svg("red"),
            "green.png": png("green"),
            "blue.png": png("blue"),
        },
    ),
    "paper of the window's size": (
        "<!DOCTYPE html><style>@page { size: 800px 600px; margin: 0 }</style><h1>A slide</h1>",
        {},
    ),
    "a data URL in a style": (
        f"<!DOCTYPE html>{SMALL}<div style='height: 50px; background: url({DATA_URL})'></div>",
        {},
    ),
    "stylesheets that do not apply": (
        f"""<!DOCTYPE html>{SMALL}<link href="red.css" title="Red" rel="Alternate StyleSheet">
        <link href="red.css" disabled rel="stylesheet"><link href="big.css" rel="preload stylesheet">
        <p>Black""",
        {"red.css": "p { color: red }", "big.css": "p { font-size: 30pt }"},
    ),
    "no page rule": ("<!DOCTYPE html><body style='background: #eef'><p>Déjà vu on A4", {}),
}


@pytest.fixture(scope="module")
async def plain_prints(tmp_path_factory):
    pictures = {}
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(
            executable_path=find_chromium(), args=["--font-render-hinting=none"]
        )
        for name, (html, files) in PAGES.items():
            folder = write_report(tmp_path_factory.mktemp("plain"), "", {"page.html": html, **files})
            tab = await browser.new_page()
            await tab.route("**/*", _from_folder(folder))
            await tab.emulate_media(media="print")
            await tab.goto("https://plain.invalid/page.html")
            await tab.evaluate("Promise.all([...document.fonts].map(font => font.load())).then(() => null)")
            margin = dict.fromkeys(("top", "right", "bottom", "left"), "0.4in")
            options = {"width": "210mm", "height": "297mm", "margin": margin, "print_background": True}
            # The first print asks for what only `@page` rules use.
            for _ in range(2):
                pdf = await tab.pdf(prefer_css_page_size=True, **options)
            pictures[name] = pdfs.page_pixels(pdf)
            await tab.close()
        await browser.close()
    return pictures


def _from_folder(folder):
    async def answer(route):
        path = folder / route.request.url.removeprefix("https://plain.invalid/").replace("%20", " ")
        kind = {"content_type": "text/html;charset=utf-8"} if path.suffix == ".html" else {}
        await (route.fulfill(path=path, **kind) if path.is_file() else route.abort())

    return answer


async def pixels(engine, page):
    return pdfs.page_pixels((await engine.print(page, "test")).pdf)


def test_the_pages_differ_from_each_other(plain_prints):
    first_pages = {name: pictures[0].tobytes() for name, pictures in plain_prints.items()}

    assert first_pages.pop("an old doctype") == first_pages["quirks"]
    assert len(set(first_pages.values())) == len(first_pages)


@pytest.mark.parametrize("name", ["styled", "svg", "only in print", "no image in its styles"])
async def test_the_first_print_of_a_new_browser(own_chromium, page_of, plain_prints, name):
    pdfs.assert_same_pixels(await pixels(own_chromium, page_of(*PAGES[name])), plain_prints[name])


@pytest.mark.parametrize("name", PAGES)
async def test_a_page_twice_in_a_row(engine, page_of, plain_prints, name):
    page = page_of(*PAGES[name])
    # Gotenberg's browser is another build, which may round the edges of a tiled image otherwise.
    tolerance = 1 if engine.name == "gotenberg" else 0
    for _ in range(2):
        pdfs.assert_same_pixels(await pixels(engine, page), plain_prints[name], tolerance)


async def test_nothing_carries_over_from_the_page_before(chromium, page_of, plain_prints):
    for name in [*reversed(PAGES), *list(PAGES)[::2], *list(PAGES)[1::2]]:
        pdfs.assert_same_pixels(await pixels(chromium, page_of(*PAGES[name])), plain_prints[name])


@pytest.mark.parametrize("name", ["styled", "quirks", "only in print"])
async def test_a_page_that_may_run_scripts(engine, page_of, plain_prints, name):
    pdfs.assert_same_pixels(await pixels(engine, page_of(*PAGES[name], scripts=True)), plain_prints[name])


async def test_a_page_is_tagged_only_if_it_asks(any_engine, page_of):
    for tagged in (True, False):
        printout = await any_engine.print(replace(page_of("<h1>Figures</h1>"), tagged=tagged), "test")

        assert (b"/StructTreeRoot" in printout.pdf) == tagged


@pytest.mark.parametrize("name", ["styled", "svg", "only in print"])
async def test_a_warm_tab_prints_once_and_asks_for_no_file_again(chromium, page_of, monkeypatch, name):
    page = page_of(*PAGES[name])
    await chromium.print(page, "test")
    commands, send = [], Browser.send

    def record(browser, method, *arguments, **params):
        commands.append(method)
        return send(browser, method, *arguments, **params)

    monkeypatch.setattr(Browser, "send", record)
    for _ in range(3):
        await chromium.print(page, "test")

    assert commands.count("Page.printToPDF") == 3
    assert not {"Target.createTarget", "Fetch.fulfillRequest"} & set(commands)


@pytest.mark.parametrize(
    "html",
    [
        "<style>p { mask-image: URL(a.png) }</style>",
        "<p style='background: image-set(\"a.png\" 1x)'>",
        "<style>@import 'images.css';</style>",
        "<style>@import 'data:text/css,p{}';</style>",
        "<table background='a.png'></table>",
        "<svg><rect filter='url(filters.svg#blur)'/></svg>",
        "<input type=image src=a.png>",
    ],
)
def test_a_page_whose_styles_load_files_keeps_chromiums_rehearsal(page_of, html):
    assert needs_rehearsal(page_of(html, {"a.png": png("red"), "images.css": "p { content: url(a.png) }"}))


@pytest.mark.parametrize("name", ["no image in its styles", "paper of the window's size", "quirks"])
def test_other_pages_skip_the_rehearsal(page_of, name):
    assert not needs_rehearsal(page_of(*PAGES[name]))
