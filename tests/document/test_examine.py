import html

import pytest

from pressrun.document.examine import examine
from pressrun.errors import Crashed
from tests.document import web_fonts
from tests.document.making import NEW_PAGE

# Unassigned in Unicode, so no font has them.
NOWHERE, NOWHERE_ELSE = "\u0378", "\u0379"


async def test_sizes_follow_each_page(printer):
    css = "@page wide { size: A4 landscape }"
    examined = examine(await printer.section("<p>One<p style='page: wide'>Two", css))

    assert examined.sizes == [pytest.approx((300, 240), abs=1), pytest.approx((842, 595), abs=1)]


async def test_anchors_are_the_ids_as_written(printer):
    ids = ["plain", "two words", "é", "日本語", "😀", "100%", "a%41", "aA", "a/b#c(d)", "<&>", "x" * 300]
    body = NEW_PAGE.join(f'<p id="{html.escape(each)}">Text</p>' for each in ids)

    examined = examine(
        await printer.section(f"<a href='#'>Top</a><a href='#a%41'>A</a>{body}<p hidden id=no>")
    )

    assert examined.anchors == {each: page for page, each in enumerate(ids)}


@pytest.mark.parametrize(
    "css",
    [
        pytest.param("", id="TrueType"),
        pytest.param(web_fonts.cff(), id="Type 3"),
        pytest.param("p { opacity: .5; border: 1px solid }", id="in a group"),
    ],
)
async def test_characters_that_no_font_has_are_found(printer, css):
    body = f"<p>abc</p>{NEW_PAGE}<p>a{NOWHERE}b {NOWHERE_ELSE} {NOWHERE_ELSE}"

    missing = examine(await printer.section(body, css)).missing_characters

    # Chromium leaves the first of them unnamed.
    assert missing in (f"\ufffd{NOWHERE_ELSE}", f"{NOWHERE}{NOWHERE_ELSE}")


@pytest.mark.parametrize(
    "body",
    [
        pytest.param("مرحبا שלום नमस्ते สวัสดี 你好 こんにちは Ångström 😀 👨‍👩‍👧 🇫🇷 ❤️", id="scripts"),
        pytest.param("a\u200db\u200cc\u00add\u2060e\ufefff\u200eg\u202fh\ufe0f\t\u2028i", id="invisible"),
        pytest.param("&lt;0000&gt; Tj &lt;00&gt; Tj 😀", id="text like an operator"),
        pytest.param(
            "".join(map(chr, range(0x21, 0x7F))) + "".join(map(chr, range(0xA1, 0x250))), id="many glyphs"
        ),
        pytest.param("", id="empty"),
    ],
)
async def test_no_false_alarm(printer, body):
    assert examine(await printer.section(body, "body { word-break: break-all }")).missing_characters == ""


async def test_a_broken_print_is_the_engines_fault(printer):
    section = await printer.section("Text")

    with pytest.raises(Crashed, match="the engine returned a damaged PDF"):
        examine(section[: len(section) // 2])
