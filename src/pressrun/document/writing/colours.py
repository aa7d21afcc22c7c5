"""The output intent of an archival file, which says what its colours mean."""

from functools import cache

from pressrun.document.writing.writer import PdfWriter


def write_output_intent(writer: PdfWriter) -> bytes:
    """Returns the catalog's entries for it."""
    profile = writer.share_compressed(_srgb_profile(), b"/N 3")
    return (
        b"/OutputIntents[<</Type/OutputIntent/S/GTS_PDFA1/OutputConditionIdentifier(sRGB IEC61966-2.1)"
        b"/Info(sRGB IEC61966-2.1)/DestOutputProfile %d 0 R>>]" % profile
    )


@cache
def _srgb_profile() -> bytes:
    # Few exports need it, and every child process would pay for loading it.
    from PIL import ImageCms

    return ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
