"""Makes a page restore the graphics state as often as it saves it, or an overlay would be displaced."""

import warnings

import pikepdf
from pikepdf import Array, Object

from pressrun.document.reading.pages import content_streams


def balance(pdf: pikepdf.Pdf, page: Object) -> None:
    streams = content_streams(page)
    page.Contents = Array(streams)
    depth = 0
    has_surplus = False
    for operator in _saves_and_restores(page):
        if operator == "q":
            depth += 1
        elif depth:
            depth -= 1
        else:
            has_surplus = True
    if has_surplus:
        streams = [pdf.make_stream(pikepdf.Page(page).get_filtered_contents(_SurplusRestoreFilter()))]
    if depth:
        streams.append(pdf.make_stream(b"\nQ" * depth + b"\n"))
    page.Contents = Array(streams)


def _saves_and_restores(page: Object) -> list[str]:
    # Readers forgive operands with no operator after them, of which pikepdf warns.
    with warnings.catch_warnings(action="ignore"):
        return [str(each.operator) for each in pikepdf.parse_content_stream(page, "q Q")]


class _SurplusRestoreFilter(pikepdf.TokenFilter):
    """Drops each `Q` that has no `q`. Readers ignore it, but it would match the `q` put before the page."""

    def __init__(self) -> None:
        super().__init__()
        self._depth = 0

    def handle_token(self, token: pikepdf.Token | None = None) -> pikepdf.Token | None:
        if token is not None and token.type_ == pikepdf.TokenType.word:
            if token.raw_value == b"q":
                self._depth += 1
            elif token.raw_value == b"Q":
                if not self._depth:
                    return None
                self._depth -= 1
        return token
