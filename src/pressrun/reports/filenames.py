"""File names that are safe on any system, from text that users wrote."""

import unicodedata

from pathvalidate import sanitize_filename

# A spreadsheet would run a cell that starts with one of these as a formula.
FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def safe_filename(wanted: str, suffix: str, fallback: str) -> str:
    # Format characters can reverse how a name reads.
    visible = "".join(c for c in unicodedata.normalize("NFC", wanted) if unicodedata.category(c) != "Cf")
    stem = visible[:-4] if visible.lower().endswith((".pdf", ".zip")) else visible
    stem = sanitize_filename(stem.strip(". "), replacement_text="_", platform="universal", max_len=180)
    stem = stem.strip(". ") or fallback
    # So that a split export's index can give the name as it is.
    return ("_" if stem.startswith(FORMULA_STARTS) else "") + stem + suffix


class UniqueNames:
    """Keeps names apart on file systems that ignore letter case, too."""

    def __init__(self) -> None:
        self._uses: dict[str, int] = {}

    def claim(self, name: str) -> str:
        stem, _, suffix = name.rpartition(".")
        unique = name
        while unique.casefold() in self._uses:
            self._uses[name.casefold()] += 1
            unique = f"{stem} ({self._uses[name.casefold()]}).{suffix}"
        self._uses[unique.casefold()] = 1
        return unique
