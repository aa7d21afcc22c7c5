"""What end users wrote, as it comes out in the PDF."""

import base64
import io

from PIL import Image

from tests.support import pdfs
from tests.support.images import png
from tests.support.reports import one_section

HOSTILE = (
    "<script>document.body.textContent = 'Hacked'</script> <iframe src='page.html'></iframe> {{ 6 * 7 }} "
    "<a href='javascript:alert(1)'>tag</a> <a href='https://example.invalid/'>web</a>"
)


async def test_markup_is_harmless_even_where_scripts_may_run(deployment, folder):
    html = "{{ data.markdown | markdown }}<p style='break-before: page'>{{ data.html | rich_text }}"
    data = {
        "markdown": f"## Mine\n\n{HOSTILE} [link](javascript:alert(1))",
        "html": f"<h2>Mine</h2>{HOSTILE}",
    }

    status, pdf = await deployment.export(one_section(folder, html, keys="scripts = true"), data)

    from_markdown, from_html = (" ".join(text.split()) for text in pdfs.page_texts(pdf))
    assert from_markdown.replace(" ", "") == f"Mine{HOSTILE}link".replace(" ", "")
    assert from_html == "Mine {{ 6 * 7 }} tag web"
    assert [link.uri for link in pdfs.links(pdf)] == ["https://example.invalid/"]
    assert [bookmark.title for bookmark in pdfs.bookmarks(pdf)] == ["Only"]
    assert status.warnings == []


async def test_an_image_that_cannot_be_shown_is_a_placeholder_and_a_warning(deployment, folder):
    shown = ["files/shot.png", f"data:image/png;base64,{base64.b64encode(png('blue')).decode()}"]
    left_out = [
        "https://example.invalid/a.png",
        "assets/private.png",
        "files/../assets/private.png",
        "files/gone.png",
        "files/notes.txt",
        "data:image/png;base64,AAAA",
    ]
    note = " ".join(f"![picture {number}]({source})" for number, source in enumerate(left_out + shown))
    one_section(folder, "{{ data.note | markdown }}", {"assets/private.png": png("black")})

    status, pdf = await deployment.export(
        folder, {"note": note}, files={"shot.png": png("red"), "notes.txt": b"Text"}
    )

    assert " ".join(pdfs.page_texts(pdf)[0].split()) == " ".join(f"[picture {n}]" for n in range(6))
    assert len(pdfs.image_objects(pdf)) == len(shown)
    assert [warning.partition(" was left out")[0] for warning in status.warnings] == [
        f'section "Only": the image {source}' for source in left_out
    ]


def table_of(*rows):
    lines = ["|".join(row) for row in rows]
    return "\n".join([lines[0], "|".join(["---"] * len(rows[0])), *lines[1:]])


async def test_nothing_is_cut_and_the_page_keeps_its_size(deployment, folder):
    notes = [
        "Short",
        f"https://example.org/{'a1b2' * 100}§",
        f"    {'call(argument); ' * 30}§",
        "\n".join("  " * n + "- item" for n in range(40)) + "§",
        "\n".join(">" * n + " quote" for n in range(1, 70)) + "§",
        table_of(["Severity", "Link", "Notes"], ["Critical", "x" * 300 + "§", "Some words. " * 40]),
        table_of(["Heading"] * 40, ["1234567"] * 39 + ["§"]),
        "![shot](files/shot.png) §",
    ]
    shot = io.BytesIO()
    Image.new("RGB", (4000, 3000), "teal").save(shot, "PNG")
    html = """<!DOCTYPE html><style>@page { size: A4; margin: 20mm }
        td { padding: 6px; white-space: nowrap }</style>
        {% for note in data.notes %}<h1 style="break-before: page">Finding</h1>
        {{ note | markdown }}{% endfor %}"""
    alone = await deployment.export(one_section(folder, html), {"notes": notes[:1]})

    status, pdf = await deployment.export(folder, {"notes": notes}, files={"shot.png": shot.getvalue()})

    text = "".join(pdfs.page_texts(pdf))
    assert status.warnings == []
    assert [text.count(word) for word in ("§", "item", "quote", "Severity", "Critical")] == [7, 40, 69, 1, 1]
    assert pdfs.text_box(pdf, 0, "Finding") == pdfs.text_box(alone[1], 0, "Finding")


async def test_a_table_fits_on_small_paper(deployment, folder):
    html = """<style>@page { size: 100mm 150mm; margin: 12mm }</style>
        <h1>Finding</h1>{{ data.note | markdown }}"""
    header = ["Description", "Severity", "Responsible", "Department", "Deadline"]
    _, alone = await deployment.export(one_section(folder, html), {"note": ""})

    _, pdf = await deployment.export(folder, {"note": table_of(header)})

    assert pdfs.page_texts(pdf)[0].split() == ["Finding", *header]
    assert pdfs.text_box(pdf, 0, "Finding") == pdfs.text_box(alone, 0, "Finding")


async def test_an_author_can_restyle_it(deployment, folder):
    html = """<style>.pressrun-user-text pre { white-space: pre; overflow: hidden }</style>
        {{ data.note | markdown }}"""

    _, pdf = await deployment.export(one_section(folder, html), {"note": f"    {'word ' * 40}"})

    assert len(pdfs.page_texts(pdf)[0].strip().splitlines()) == 1
