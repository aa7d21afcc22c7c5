"""The document's title, language, producer and dates, in both places where readers look for them."""

import re
from datetime import UTC
from xml.sax.saxutils import escape

from pressrun.document import syntax
from pressrun.document.parts import Metadata
from pressrun.document.writing.writer import PdfWriter

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_XMP = """<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description rdf:about="" xmlns:dc="http://purl.org/dc/elements/1.1/"
 xmlns:pdf="http://ns.adobe.com/pdf/1.3/" xmlns:xmp="http://ns.adobe.com/xap/1.0/">
<dc:format>application/pdf</dc:format>
<dc:title><rdf:Alt><rdf:li xml:lang="x-default">{title}</rdf:li></rdf:Alt></dc:title>
<dc:language><rdf:Bag><rdf:li>{language}</rdf:li></rdf:Bag></dc:language>
<pdf:Producer>{producer}</pdf:Producer>
<xmp:CreateDate>{created}</xmp:CreateDate>
<xmp:ModifyDate>{created}</xmp:ModifyDate>
</rdf:Description>
</rdf:RDF>
</x:xmpmeta>
<?xpacket end="r"?>"""


def write_info(writer: PdfWriter, metadata: Metadata) -> int:
    title, producer = syntax.text(metadata.title), syntax.text(metadata.producer)
    date = metadata.created.astimezone(UTC).strftime("(D:%Y%m%d%H%M%SZ)").encode()
    return writer.add(b"<</Title%b/Producer%b/CreationDate%b/ModDate%b>>" % (title, producer, date, date))


def write_xmp(writer: PdfWriter, metadata: Metadata) -> bytes:
    """Returns the catalog's entries for the metadata."""
    xmp = _XMP.format(
        title=_xml(metadata.title),
        language=_xml(metadata.language),
        producer=_xml(metadata.producer),
        created=metadata.created.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
    )
    stream = writer.share(b"/Type/Metadata/Subtype/XML", xmp.encode())
    language = syntax.text(metadata.language)
    return b"/Metadata %d 0 R/Lang%b/ViewerPreferences<</DisplayDocTitle true>>" % (stream, language)


def _xml(value: str) -> str:
    return escape(_NOT_IN_XML.sub("", value))
