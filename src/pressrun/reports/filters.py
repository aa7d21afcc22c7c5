"""The filters that templates can use. To add one, write its function and name it in `template_filters`.

Those here write numbers, money and dates as a locale does. A statement calls them hundreds of times,
so each of Babel's patterns is resolved once and then applied with plain string operations.
"""

import datetime
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import ROUND_HALF_UP, Context, Decimal, DecimalException
from functools import lru_cache
from typing import Any

from babel import Locale, UnknownLocaleError, dates, numbers
from jinja2 import Undefined

from pressrun.reports.jinja_filters import adapted_filters
from pressrun.reports.user_text import markdown, rich_text

MAX_PLACES = 20
DATE_FORMAT_NAMES = ("short", "medium", "long", "full")

_ROUNDING = Context(prec=100, rounding=ROUND_HALF_UP)
_QUOTED_TEXT = re.compile(r"'([^']*)'")
_TIME_LETTERS = frozenset("abBhHKkmsSAzZOvVxX")


def template_filters(locale: str) -> dict[str, Callable[..., Any]]:
    """Every filter that is added to Jinja's own, or that replaces one."""
    return {**adapted_filters(), **locale_filters(locale), "markdown": markdown, "rich_text": rich_text}


def parse_locale(name: str) -> Locale:
    """Accepts both `en-US` and `en_US`."""
    try:
        return Locale.parse(name.strip().replace("-", "_"))
    except (ValueError, UnknownLocaleError):
        raise ValueError(f"unknown locale {name!r}; use a language tag such as en-US or de-DE") from None


def locale_filters(locale: str) -> dict[str, Callable[..., str]]:
    """The filters `number`, `percent`, `money` and `date` for one locale."""
    filters = _filters_for(locale)
    return {
        "number": filters.number,
        "percent": filters.percent,
        "money": filters.money,
        "date": filters.date,
    }


@dataclass(frozen=True, slots=True)
class _NumberFormat:
    """A Babel number pattern with the locale's symbols filled in."""

    prefixes: tuple[str, str]  # for positive, then negative values; likewise the suffixes
    suffixes: tuple[str, str]
    group_sizes: tuple[int, int]  # the last group, then all others
    group_symbol: str
    decimal_symbol: str
    scale: int
    min_places: int
    quantum: Decimal

    @classmethod
    def resolve(cls, pattern: numbers.NumberPattern, locale: Locale, symbol: str = "") -> "_NumberFormat":
        def fill(affix: str) -> str:
            return _QUOTED_TEXT.sub(lambda quoted: quoted[1] or "'", affix).replace("¤", symbol)

        return cls(
            prefixes=(fill(pattern.prefix[0]), fill(pattern.prefix[1])),
            suffixes=(fill(pattern.suffix[0]), fill(pattern.suffix[1])),
            group_sizes=pattern.grouping,
            group_symbol=numbers.get_group_symbol(locale),
            decimal_symbol=numbers.get_decimal_symbol(locale),
            scale=pattern.scale,
            min_places=pattern.frac_prec[0],
            quantum=Decimal(1).scaleb(-pattern.frac_prec[1]),
        )

    def with_places(self, places: object) -> "_NumberFormat":
        if places is None:
            return self
        if type(places) is not int or not 0 <= places <= MAX_PLACES:
            raise ValueError(f"places must be a whole number from 0 to {MAX_PLACES}, not {_shown(places)}")
        return replace(self, min_places=places, quantum=Decimal(1).scaleb(-places))

    def apply(self, value: object) -> str:
        if value is None:
            return ""
        number = _to_decimal(value)
        try:
            if self.scale:
                number = _ROUNDING.scaleb(number, self.scale)
            number = _ROUNDING.quantize(number, self.quantum)
        except DecimalException:
            raise ValueError(f"{_shown(value)} is too large to print") from None

        whole, _, fraction = f"{number.copy_abs():f}".partition(".")
        if len(fraction) > self.min_places:
            fraction = fraction.rstrip("0").ljust(self.min_places, "0")
        digits = self.decimal_symbol + fraction if fraction else ""
        size = self.group_sizes[0]
        while len(whole) > size:
            whole, digits = whole[:-size], self.group_symbol + whole[-size:] + digits
            size = self.group_sizes[1]
        negative = number < 0  # after rounding, so that there is no "-0.00"
        return f"{self.prefixes[negative]}{whole}{digits}{self.suffixes[negative]}"


class _LocaleFilters:
    def __init__(self, locale: Locale) -> None:
        self._locale = locale
        self._number = _NumberFormat.resolve(locale.decimal_formats[None], locale)
        self._percent = _NumberFormat.resolve(locale.percent_formats[None], locale)
        self._money_format = lru_cache(maxsize=512)(self._resolve_currency)
        self._format_iso_date = lru_cache(maxsize=2048)(self._parse_and_format_date)

    def number(self, value: object, places: object = None) -> str:
        return self._number.with_places(places).apply(value)

    def percent(self, value: object, places: object = None) -> str:
        return self._percent.with_places(places).apply(value)

    def money(self, value: object, currency: object = None) -> str:
        if isinstance(currency, str):
            return self._money_format(currency).apply(value)
        if value is None and currency is None:
            return ""
        raise ValueError(f"money needs a currency code, as in money('USD'), not {_shown(currency)}")

    def date(self, value: object, format: object = "medium") -> str:
        if not isinstance(format, str):
            raise _bad_date_format(format)
        if isinstance(value, str):
            return self._format_iso_date(value, format)
        if isinstance(value, datetime.date):
            return self._format_date(value, format)
        if value is None:
            return ""
        raise _not_a_date(value)

    def _resolve_currency(self, currency: str) -> _NumberFormat:
        code = currency.strip().upper()
        if not numbers.is_currency(code):
            raise ValueError(f"unknown currency {_shown(currency)}; use an ISO 4217 code such as USD or EUR")
        symbol = numbers.get_currency_symbol(code, self._locale)
        standard = _NumberFormat.resolve(self._locale.currency_formats["standard"], self._locale, symbol)
        return standard.with_places(numbers.get_currency_precision(code))

    def _parse_and_format_date(self, text: str, format: str) -> str:
        for parse in (datetime.date.fromisoformat, datetime.datetime.fromisoformat):
            try:
                moment = parse(text.strip())
            except ValueError:
                continue
            return self._format_date(moment, format)
        raise _not_a_date(text)

    def _format_date(self, moment: datetime.date, format: str) -> str:
        if format in DATE_FORMAT_NAMES:
            return dates.format_date(moment, format, self._locale)
        letters = {letter for letter in _QUOTED_TEXT.sub("", format) if letter.isascii() and letter.isalpha()}
        # Babel would print a mistyped name or a strftime pattern as nonsense.
        if not letters or not letters <= dates.PATTERN_CHARS.keys() or re.search("%[A-Za-z]", format):
            raise _bad_date_format(format)
        _refuse_mistaken_letters(format, letters)
        has_time = isinstance(moment, datetime.datetime)
        if letters & _TIME_LETTERS and not has_time:
            raise ValueError(f"the date format {format!r} shows a time of day, but {moment} has none")
        try:
            if isinstance(moment, datetime.datetime):
                return dates.format_datetime(moment, format, locale=self._locale)
            return dates.format_date(moment, format, self._locale)
        except (ValueError, KeyError, NotImplementedError):
            raise _bad_date_format(format) from None


@lru_cache(maxsize=256)
def _filters_for(locale: str) -> _LocaleFilters:
    return _LocaleFilters(parse_locale(locale))


def _to_decimal(value: object) -> Decimal:
    number = None
    if isinstance(value, Decimal):
        number = value
    elif isinstance(value, int | float | str) and not isinstance(value, bool):
        with suppress(DecimalException):
            number = Decimal(str(value))
    if number is None or not number.is_finite():
        raise ValueError(f"expected a number, not {_shown(value)}")
    return number


def _refuse_mistaken_letters(format: str, letters: set[str]) -> None:
    """Habits from other date libraries, which CLDR reads as something else."""
    if "D" in letters and letters & set("MLm"):
        cause = "D is the day of the year; write d"
    elif "Y" in letters and "w" not in letters:
        cause = "Y is the year of the week, which is wrong around New Year; write y"
    elif "m" in letters and letters & set("yd") and not letters & set("hHKk"):
        cause = "m is the minute; write M"
    else:
        return
    raise ValueError(f"in the date format {format!r}, {cause}")


def _not_a_date(value: object) -> ValueError:
    return ValueError(f"expected a date such as 2026-09-30 or 2026-09-30T14:05:00, not {_shown(value)}")


def _bad_date_format(format: object) -> ValueError:
    names = ", ".join(DATE_FORMAT_NAMES)
    return ValueError(f"unknown date format {_shown(format)}; use {names} or a pattern such as 'd MMM y'")


def _shown(value: object) -> str:
    """A rejected value, short enough for a message. An undefined one raises its own, better error."""
    if isinstance(value, Undefined):
        value._fail_with_undefined_error()
    text = str(value) if isinstance(value, Decimal) else repr(value)
    return text if len(text) <= 60 else text[:59] + "…"
