"""The filters that templates can use. To add one, write its function and name it in `template_filters`.

Those here write numbers and money as a locale does. A statement calls them hundreds of times,
so each of Babel's patterns is resolved once and then applied with plain string operations.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import ROUND_HALF_UP, Context, Decimal, DecimalException
from functools import lru_cache
from typing import Any

from babel import Locale, UnknownLocaleError, numbers

from pressrun.reports.filters.barcodes import barcode
from pressrun.reports.filters.dates import Clock, DateFilters
from pressrun.reports.filters.jinja_filters import adapted_filters
from pressrun.reports.filters.user_text import markdown, rich_text
from pressrun.reports.filters.values import shown

MAX_PLACES = 20

_ROUNDING = Context(prec=100, rounding=ROUND_HALF_UP)
_QUOTED_TEXT = re.compile(r"'([^']*)'")


def template_filters(locale: str, clock: Clock) -> dict[str, Callable[..., Any]]:
    """Every filter that is added to Jinja's own, or that replaces one."""
    return {
        **adapted_filters(),
        **locale_filters(locale, clock),
        "markdown": markdown,
        "rich_text": rich_text,
        "barcode": barcode,
    }


def parse_locale(name: str) -> Locale:
    """Accepts both `en-US` and `en_US`."""
    try:
        return Locale.parse(name.strip().replace("-", "_"))
    except (ValueError, UnknownLocaleError):
        raise ValueError(f"unknown locale {name!r}; use a language tag such as en-US or de-DE") from None


def parse_currency(name: str) -> str:
    code = name.strip().upper()
    if not numbers.is_currency(code):
        raise ValueError(f"unknown currency {shown(name)}; use an ISO 4217 code such as USD or EUR")
    return code


def locale_filters(locale: str, clock: Clock | None = None) -> dict[str, Callable[..., str]]:
    """The filters that write numbers, money, dates and times for one locale."""
    filters, dates = _filters_for(locale), DateFilters(parse_locale(locale), clock or Clock())
    return {
        "number": filters.number,
        "percent": filters.percent,
        "money": filters.money,
        "date": dates.date,
        "time": dates.time,
        "datetime": dates.datetime,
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
            raise ValueError(f"places must be a whole number from 0 to {MAX_PLACES}, not {shown(places)}")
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
            raise ValueError(f"{shown(value)} is too large to print") from None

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


class _NumberFilters:
    def __init__(self, locale: Locale) -> None:
        self._locale = locale
        self._number = _NumberFormat.resolve(locale.decimal_formats[None], locale)
        self._percent = _NumberFormat.resolve(locale.percent_formats[None], locale)
        self._money_format = lru_cache(maxsize=512)(self._resolve_currency)

    def number(self, value: object, places: object = None) -> str:
        return self._number.with_places(places).apply(value)

    def percent(self, value: object, places: object = None) -> str:
        return self._percent.with_places(places).apply(value)

    def money(self, value: object, currency: object = None) -> str:
        if isinstance(currency, str):
            return self._money_format(currency).apply(value)
        if value is None and currency is None:
            return ""
        raise ValueError(f"money needs a currency code, as in money('USD'), not {shown(currency)}")

    def _resolve_currency(self, currency: str) -> _NumberFormat:
        code = parse_currency(currency)
        symbol = numbers.get_currency_symbol(code, self._locale)
        standard = _NumberFormat.resolve(self._locale.currency_formats["standard"], self._locale, symbol)
        return standard.with_places(numbers.get_currency_precision(code))


@lru_cache(maxsize=256)
def _filters_for(locale: str) -> _NumberFilters:
    return _NumberFilters(parse_locale(locale))


def _to_decimal(value: object) -> Decimal:
    number = None
    if isinstance(value, Decimal):
        number = value
    elif isinstance(value, int | float | str) and not isinstance(value, bool):
        with suppress(DecimalException):
            number = Decimal(str(value))
    if number is None or not number.is_finite():
        raise ValueError(f"expected a number, not {shown(value)}")
    return number
