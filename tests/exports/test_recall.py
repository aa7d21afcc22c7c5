"""A re-export skips the rendering of a section only where nothing that it can read has changed."""

from dataclasses import replace

import pytest

from pressrun.pipeline.context import load_inputs, store_at
from pressrun.pipeline.recall import recall_or_render
from pressrun.pipeline.render import render_sections
from pressrun.reports.page import Page
from pressrun.store.cache import erase_used
from tests.support.drafting import accept
from tests.support.pdfs import page_texts
from tests.support.reports import LETTERS_TOML, letter_texts, letters, write_report

TOML = LETTERS_TOML + "outline = 2\n"
HTML = '<h2>{{ item.name }}</h2><p>{{ mark("name", item.name) }}{{ page_of("top") }}<script>1</script>'


@pytest.fixture(autouse=True)
def _whole_batches(monkeypatch):
    monkeypatch.setattr("pressrun.pipeline.render._BATCH_SECONDS", 3600)


@pytest.fixture
def folder(tmp_path):
    return write_report(tmp_path / "letters", TOML, {"letter.html": HTML})


def recalled(context, engine="engine"):
    sections = recall_or_render(context, engine, load_inputs(context).plan.body)
    return [section.is_recalled for section in sections]


def test_a_recalled_section_tells_what_rendering_it_would(folder):
    data = letters(8)
    assert not any(recalled(accept(folder, data)))
    data["letters"][2]["name"] = "A longer name, which moves the items after it"
    context = accept(folder, data)

    sections = recall_or_render(context, "engine", range(8))

    expected = render_sections(context, "engine", range(8))
    assert expected[0].prepared.headings and expected[0].prepared.marks and expected[0].prepared.warnings
    assert sections == [
        each
        if place == 2
        else replace(each, prepared=replace(each.prepared, page=Page("")), is_recalled=True)
        for place, each in enumerate(expected)
    ]
    assert all(recalled(accept(folder, data)))


def test_nothing_is_recalled_once_a_common_input_has_changed(folder):
    data = letters(8)
    recalled(accept(folder, data))

    assert not any(recalled(accept(folder, data | {"bank": "Another"})))
    assert not any(recalled(accept(folder, data, files={"note.txt": b"sent"})))
    assert not any(recalled(accept(folder, data, section_bytes=10**6)))
    assert not any(recalled(accept(folder, data), "a newer engine"))
    assert not any(recalled(replace(accept(folder, data), tenant="another")))
    assert not any(recalled(replace(accept(folder, data), reuse=False)))
    assert all(recalled(accept(folder, data)))
    (folder / "letter.html").write_text(HTML + "<p>More")
    assert not any(recalled(accept(folder, data)))


@pytest.mark.parametrize("chance", ["lipsum(1)", "[1, 2] | random", '[[1, 2]] | map("ran" ~ "dom") | list'])
def test_what_comes_by_chance_is_rendered_again(folder, chance):
    (folder / "letter.html").write_text(f"{{% if index == 2 %}}{{{{ {chance} }}}}{{% endif %}}")
    data = letters(8)
    recalled(accept(folder, data))

    assert recalled(accept(folder, data)) == [True, False, *[True] * 6]


def test_a_purge_of_an_export_that_only_read_the_note_removes_it(folder):
    data = letters(8)
    recalled(accept(folder, data))
    reader = accept(folder, data)
    assert all(recalled(reader))

    erase_used(store_at(reader.store), reader.export_id)

    assert not any(recalled(accept(folder, data)))


async def test_a_recalled_section_whose_pdf_has_gone_is_printed_again(deployment, monkeypatch):
    monkeypatch.setattr("pressrun.workflows.scope.batch_length", lambda count, *_: max(count, 1))
    data, before = letters(8), set(deployment.keys("cache/"))
    await deployment.export("letters", data)
    made = set(deployment.keys("cache/")) - before
    [note] = [key for key in made if b"is_recalled" in deployment.store.get(key)]
    deployment.store.delete([min(made - {note})])

    status, pdf = await deployment.export("letters", data)

    assert (status.sections_printed, status.sections_reused) == (1, 7)
    assert [text.strip() for text in page_texts(pdf)] == letter_texts(8)
