"""The `[table]` part of report.toml."""

import unicodedata
from collections import Counter
from typing import Literal

import msgspec

# `column_types` says how each is read.
ColumnType = Literal["text", "date", "datetime", "decimal", "integer"]
DateOrder = Literal["DMY", "MDY", "YMD"]
DecimalMark = Literal[".", ","]

_JOINERS = str.maketrans("", "", "_-\u200b\ufeff")


class TableSpec(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The columns to read, and answers to what a file cannot say about itself."""

    columns: dict[str, ColumnType]
    group_by: str | None = None
    locale: str | None = None
    date_order: DateOrder | None = None
    decimal_mark: DecimalMark | None = None
    sheet: str | None = None
    encoding: str | None = None
    header: list[str] | None = None
    empty: list[str] = []

    def __post_init__(self) -> None:
        _check_columns(self.columns)
        if self.group_by is not None and self.group_by not in self.columns:
            raise ValueError(
                f"group_by is {self.group_by!r}, which is not one of the columns: {', '.join(self.columns)}"
            )
        if self.locale is not None:
            _check_locale(self.locale)
        if self.sheet is not None and not self.sheet.strip():
            raise ValueError("sheet is empty; give a sheet's name or leave it out")
        if self.encoding is not None:
            _check_encoding(self.encoding)
        if self.header is not None:
            _check_header(self.header, self.columns)


def name_key(name: str) -> str:
    """What two spellings of a name share: `Account No`, ` ACCOUNT NO` and `account_no` are one header."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().split()).translate(_JOINERS)


def _check_columns(columns: dict[str, ColumnType]) -> None:
    if not columns:
        raise ValueError('columns is empty; declare at least one, such as { amount = "decimal" }')
    seen: dict[str, str] = {}
    for name in columns:
        key = name_key(name)
        if not key:
            raise ValueError(f"columns has a blank name, {name!r}")
        if seen.setdefault(key, name) != name:
            raise ValueError(f"columns has both {seen[key]!r} and {name!r}, which match the same header")


def _check_header(header: list[str], columns: dict[str, ColumnType]) -> None:
    counts = Counter(map(name_key, header))
    for name in columns:
        if (count := counts[name_key(name)]) != 1:
            fault = f"has {name!r} more than once" if count else f"lacks the column {name!r}"
            raise ValueError(f'header {fault}; name each of the columns once, and write "" for the others')


def _check_locale(locale: str) -> None:
    # Imported here, so that loading a report without this key does not load Babel.
    from babel import Locale, UnknownLocaleError

    try:
        Locale.parse(locale.replace("-", "_"))
    except (UnknownLocaleError, ValueError):
        raise ValueError(f"locale is {locale!r}, which is unknown; use a tag such as 'de-DE'") from None


def _check_encoding(encoding: str) -> None:
    try:
        "".encode(encoding)
    except (LookupError, ValueError):
        raise ValueError(
            f"encoding is {encoding!r}, which is unknown; use a name such as 'windows-1250'"
        ) from None
