"""Turns the bytes of a text file into text."""

import math

from charset_normalizer import from_bytes

from pressrun.errors import InvalidInput

# In order of preference. Single-byte encodings cannot be told apart in a short file, so only one is here.
_USUAL_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


def decode(content: bytes, filename: str, encoding: str | None) -> str:
    candidates = [encoding] if encoding else _USUAL_ENCODINGS
    # The library's scores are made for prose: on a short table they reject Windows-1252, or rank it above
    # valid UTF-8. So no score rules a candidate out, and Unicode wins wherever the bytes allow it.
    matches = from_bytes(content, cp_isolation=candidates, threshold=math.inf, preemptive_behaviour=False)
    match = min(matches, key=lambda match: match.encoding == "cp1252", default=None)
    if match is None or "\0" in str(match):
        raise InvalidInput(
            f"{filename} is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}. Save it as "
            '"CSV UTF-8" or XLSX, or name its encoding under [table] in report.toml, '
            'such as encoding = "utf-16-le".'
        )
    return str(match).lstrip("\ufeff")
