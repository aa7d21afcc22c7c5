import pikepdf

from pressrun.preview.pages import find_text


def test_a_match_has_one_box_on_each_of_its_lines(tmp_path):
    with pikepdf.new() as pdf:
        page = pdf.add_blank_page(page_size=(200, 100))
        font = {"/Type": pikepdf.Name.Font, "/Subtype": pikepdf.Name.Type1, "/BaseFont": pikepdf.Name.Courier}
        page.Resources = pikepdf.Dictionary({"/Font": {"/F": font}})
        page.Contents = pdf.make_stream(b"BT /F 10 Tf 20 70 Td (Scor) Tj (es by) Tj 0 -14 Td (journey) Tj ET")
        pdf.save(tmp_path / "runs.pdf")

    [[first, second]] = find_text(tmp_path / "runs.pdf", "scores by journey")

    # Nine letters of Courier are 54 points wide.
    assert 50 < first.width * 200 < 56
    assert first.top + first.height < second.top
