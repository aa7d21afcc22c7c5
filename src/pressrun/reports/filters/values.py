"""How a template's values become text: `null` is nothing, and a decimal has no exponent."""

from collections.abc import ItemsView, ValuesView
from decimal import Decimal
from types import BuiltinMethodType
from typing import Any

from jinja2 import StrictUndefined, Undefined, UndefinedError
from markupsafe import Markup


class _PlainDecimal(Decimal):
    """Still a number for `%.2f`, but written out in full by `%s` and inside a list."""

    def __str__(self) -> str:
        return f"{self:f}"

    __repr__ = __str__

    def __format__(self, specifier: str, /, *_: Any) -> str:
        names_a_style = specifier.endswith(tuple("eEfFgGn%")) or "." in specifier
        return super().__format__(specifier if names_a_style else specifier + "f")


class _Fields(dict[Any, Any]):
    """A dict for a format string, which reads only a few of what may be very many values."""

    def __getitem__(self, key: Any) -> Any:
        return formattable(super().__getitem__(key))

    def __repr__(self) -> str:
        return repr(printable(dict(self.items())))


def exact(value: Any) -> Any:
    return Decimal(repr(value)) if type(value) is float else value


def printable(value: Any) -> Any:
    """The value, such that `str` gives what should print. An undefined value fails, even inside a list."""
    kind = type(value)
    if kind is str or kind is int or kind is Markup:
        return value
    if value is None:
        return ""
    if kind is Decimal:
        return _PlainDecimal(value)
    if isinstance(value, BuiltinMethodType):
        raise UndefinedError(f"the data has no key '{value.__name__}'")
    if isinstance(value, dict):
        return {printable(key): printable(member) for key, member in value.items()}
    if isinstance(value, tuple):
        return getattr(kind, "_make", tuple)(map(printable, value))
    if isinstance(value, list | ValuesView | ItemsView):
        return list(map(printable, value))
    return defined(value)


def formattable(value: Any) -> Any:
    """As `printable`, for an argument of `%` or `format`."""
    return _Fields(value) if isinstance(value, dict) else printable(value)


def as_text(value: Any) -> str:
    """What the value prints as. Text that is marked as safe stays so."""
    return value if isinstance(value, str) else str(printable(value))


def defined(value: Any) -> Any:
    """Inside a list or a dict, an undefined value would print as the word Undefined."""
    if isinstance(value, StrictUndefined):
        value._fail_with_undefined_error()
    if isinstance(value, list | tuple | dict):
        for member in value.values() if isinstance(value, dict) else value:
            defined(member)
    return value


def shown(value: object) -> str:
    """A rejected value, short enough for a message. An undefined one raises its own, better error."""
    if isinstance(value, Undefined):
        value._fail_with_undefined_error()
    text = str(value) if isinstance(value, Decimal) else repr(value)
    return text if len(text) <= 60 else text[:59] + "…"
