"""Finds the content streams of a printed PDF that have text."""

from typing import NamedTuple

from pikepdf import Dictionary, Object, Stream

from pressrun.document.reading.pages import content_streams


class TextDrawing(NamedTuple):
    """The content of a page, or of a group or pattern that it draws, with its fonts by name."""

    streams: list[Stream]
    content: bytes
    fonts: Object


def find_text_drawings(pages: list[Object], contents: list[bytes]) -> list[TextDrawing]:
    drawings = []
    pending = [(page, content_streams(page), content) for page, content in zip(pages, contents, strict=True)]
    pending.reverse()
    seen = set()
    while pending:
        owner, streams, content = pending.pop()
        resources = owner.get("/Resources", Dictionary())
        if "/Font" in resources:
            drawings.append(TextDrawing(streams, content, resources.Font))
        for kind in ("/XObject", "/Pattern"):
            for inner in resources.get(kind, {}).values():
                if isinstance(inner, Stream) and inner.objgen not in seen and "/Resources" in inner:
                    seen.add(inner.objgen)
                    pending.append((inner, [inner], inner.read_bytes()))
    return drawings
