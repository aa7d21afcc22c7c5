"""The limits that reading and rendering a report keep to."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    json_depth: int
    sections: int
    section_bytes: int
    template_seconds: float
