"""Gives a bound-in PDF's font subsets names of their own.

Programs tag different subsets alike, and some viewers and printers take fonts of one name for one font.
"""

import hashlib
import re

from pikepdf import Dictionary, Name, Object, Stream

from pressrun.document.fonts.descriptor import tagged_name
from pressrun.document.reading.walk import dictionaries, subdictionary

_TAGGED = re.compile(rb"/[A-Z]{6}\+(.+)")


def retag(font: Object) -> None:
    """The tag comes from the font's file, so that equal fonts are still stored once."""
    if not isinstance(font, Dictionary) or font.get("/Type") != Name.Font:
        return
    descendant = next(iter(dictionaries(font.get("/DescendantFonts"))), font)
    descriptor = subdictionary(descendant, "/FontDescriptor")
    for key in ("/FontFile", "/FontFile2", "/FontFile3"):
        if isinstance(file := descriptor.get(key), Stream):
            serial = int.from_bytes(hashlib.sha256(file.read_raw_bytes()).digest()[:8])
            for owner, entry in ((font, "/BaseFont"), (descendant, "/BaseFont"), (descriptor, "/FontName")):
                if isinstance(name := owner.get(entry), Name) and (tagged := _TAGGED.match(name.unparse())):
                    owner[entry] = Object.parse(tagged_name(tagged[1], serial))
