"""Checks an export's options against the settings, and fills in their defaults."""

from dataclasses import replace

from pressrun.errors import InvalidInput
from pressrun.options import Options
from pressrun.settings import Settings

_LONGEST_TEXT = 255


def check_options(options: Options, settings: Settings) -> None:
    if options.concurrency is not None:
        check_count("concurrency", options.concurrency, settings.max_concurrency)
    for name, seconds, most in (
        ("timeout", options.timeout, settings.max_timeout),
        ("retention", options.retention, settings.max_retention),
    ):
        if seconds is not None and not 0 < seconds <= most:
            raise InvalidInput(f"{name} must be more than 0 and at most {most:.10g} seconds")
    check_text("reference", options.reference)


def with_defaults(options: Options, settings: Settings) -> Options:
    return replace(
        options,
        concurrency=options.concurrency or min(settings.concurrency, settings.max_concurrency),
        timeout=options.timeout or min(settings.timeout, settings.max_timeout),
        retention=options.retention or min(settings.retention, settings.max_retention),
    )


def check_count(name: str, count: int, most: int) -> None:
    if not isinstance(count, int) or not 1 <= count <= most:
        raise InvalidInput(f"{name} must be between 1 and {most}")


def check_text(name: str, text: str | None) -> None:
    if text is not None and not (
        0 < len(text) <= _LONGEST_TEXT and text.encode(errors="ignore").decode() == text
    ):
        raise InvalidInput(f"{name} must be text of 1 to {_LONGEST_TEXT} characters")
