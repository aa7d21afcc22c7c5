import pytest

from pressrun.errors import ReportError
from tests.support.images import png

DAMAGED = {"art/bad.png": png("red")[:20], "art/bad.svg": "<svg><oops", "art/empty.jpg": b""}
FONT = "<style>@font-face { font-family: 'Brand Sans'; src: url(fonts/brand.ttf) }</style>"


@pytest.mark.parametrize(
    ("html", "name"),
    [
        *((f"<img src='{name}'>", name) for name in DAMAGED),
        ("<p style='background: url(art/bad.png)'>Text", "art/bad.png"),
        ("<svg><image href='art/bad.png'/></svg>", "art/bad.png"),
    ],
)
async def test_a_damaged_image_fails_by_name_every_time(printed_text, html, name):
    for _ in range(2):
        with pytest.raises(ReportError, match=f"the image {name} is damaged"):
            await printed_text(html, DAMAGED)


@pytest.mark.parametrize("scripts", [False, True])
async def test_a_damaged_font_fails_by_name_every_time(printed_text, scripts):
    html = f"{FONT}<p style='font-family: Brand Sans'>Text"
    for _ in range(2):
        with pytest.raises(ReportError, match="the font Brand Sans is damaged"):
            await printed_text(html, {"fonts/brand.ttf": b"not a font"}, scripts=scripts)


async def test_a_font_kit_may_list_formats_that_chromium_does_not_read(printed_text):
    html = """<style>@font-face { font-family: Kit;
        src: url(kit.eot?#iefix) format("embedded-opentype"), url(kit.svg#kit) format("svg"),
        local("Noto Sans Regular") }
        </style><p style="font-family: Kit">Text"""

    assert await printed_text(html, {"kit.svg": "<svg><font/></svg>", "kit.eot": b"old"}) == "Text"


@pytest.mark.parametrize("content", ["AAAA", "!!!", "iVBORw0KGgoAAAA="])
async def test_a_damaged_image_in_user_text_never_fails(printed_text, content):
    data = {"note": f"See ![the chart](data:image/png;base64,{content})"}

    assert await printed_text("{{ data.note | markdown }}", data=data) == "See [the chart]"
