"""What end users wrote, as it comes out in the PDF."""

import base64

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
