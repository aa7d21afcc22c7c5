"""Loads the Jinja extensions that PRESSRUN_EXTENSIONS names."""

from collections.abc import Sequence
from pkgutil import resolve_name

from jinja2 import Environment
from jinja2.ext import Extension

from pressrun.errors import InvalidInput


def load_extensions(paths: Sequence[str]) -> list[type[Extension]]:
    return [_load(path) for path in paths]


def _load(path: str) -> type[Extension]:
    try:
        extension = resolve_name(path)
        if isinstance(extension, type) and issubclass(extension, Extension):
            Environment(extensions=[extension], autoescape=True)
            return extension
    except Exception as error:
        raise InvalidInput(
            f"PRESSRUN_EXTENSIONS: cannot load {path} ({type(error).__name__}: {error}); "
            "check the path, and that its module is installed or on PYTHONPATH"
        ) from None
    raise InvalidInput(
        f"PRESSRUN_EXTENSIONS: {path} is not a subclass of jinja2.ext.Extension; "
        "name the class, as in bank.filters.BankFilters"
    )
