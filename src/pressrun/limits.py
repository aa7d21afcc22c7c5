"""The limits that reading and rendering a report keep to."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    """The part of the settings that a child process needs."""

    json_depth: int
    sections: int
    section_bytes: int
    template_seconds: float
