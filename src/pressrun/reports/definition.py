"""`report.toml`: its keys, and the checks that need no data."""

import difflib
import re
import tomllib
from typing import Annotated, Literal

import msgspec

from pressrun.errors import InvalidInput
from pressrun.reports.tables.spec import TableSpec

FILE = "report.toml"


class ChartRule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One of a section's `charts`."""

    spec: str
    data: str


class SectionRule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One `[[section]]`, which gives one section, or one for each element of a list."""

    title: str
    template: str | None = None
    pdf: str | None = None
    each: str | None = None
    key: str | None = None
    when: str | None = None
    locale: str | None = None
    filename: str | None = None
    start: Literal["any", "odd"] = "any"
    outline: Annotated[int, msgspec.Meta(ge=0, le=3)] = 3
    overlay: bool = True
    split: bool = True
    contents: bool = False
    scripts: bool = False
    charts: dict[str, ChartRule] = {}

    def __post_init__(self) -> None:
        if (self.template is None) == (self.pdf is None):
            raise ValueError("a section needs exactly one of `template` and `pdf`")
        if self.key is not None and self.each is None:
            raise ValueError("`key` names an item, so it needs `each`")
        if self.pdf is not None and (self.contents or self.charts or self.scripts):
            raise ValueError("`contents`, `charts` and `scripts` need a `template`, not a `pdf`")


class AttachmentRule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One `[[attachment]]`: a file to embed in each PDF."""

    name: str
    template: str | None = None
    file: str | None = None
    description: str | None = None
    relationship: Literal["Source", "Data", "Alternative", "Supplement", "Unspecified"] = "Supplement"
    factur_x: str | None = None

    def __post_init__(self) -> None:
        if (self.template is None) == (self.file is None):
            raise ValueError("an attachment needs exactly one of `template` and `file`")


class Definition(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A whole `report.toml`."""

    sections: Annotated[list[SectionRule], msgspec.Meta(min_length=1)] = msgspec.field(name="section")
    title: str | None = None
    filename: str | None = None
    locale: str | None = None
    overlay: str | None = None
    schema: str | None = None
    table: TableSpec | None = None
    strict: bool = False
    standards: list[Literal["PDF/UA-1", "PDF/A-2b", "PDF/A-3b"]] = []
    author: str | None = None
    subject: str | None = None
    password: str | None = None
    sign: str | None = None
    attachments: list[AttachmentRule] = msgspec.field(name="attachment", default_factory=list)

    @property
    def repeated_lists(self) -> list[str]:
        return list(dict.fromkeys(rule.each for rule in self.sections if rule.each is not None))

    def named_files(self) -> list[tuple[str, str]]:
        """Each file that it names, with the field that names it."""
        named = [("overlay", self.overlay), ("schema", self.schema)]
        for number, rule in enumerate(self.sections):
            named.append((field_name(number, "template"), rule.template))
            named += [(field_name(number, f"charts.{name}.spec"), c.spec) for name, c in rule.charts.items()]
        return [(field, path) for field, path in named if path is not None]


def field_name(rule: int, key: str) -> str:
    return f"section {rule + 1}, {key}"


def parse_definition(text: str) -> Definition:
    try:
        return msgspec.convert(tomllib.loads(text), Definition)
    except tomllib.TOMLDecodeError as error:
        raise InvalidInput(f"{FILE} is not valid TOML: {error}") from None
    except msgspec.ValidationError as error:
        raise InvalidInput(f"{FILE}: {_in_toml_terms(str(error))}") from None


def _in_toml_terms(message: str) -> str:
    fault, _, place = message.partition(" - at ")
    place = re.sub(r"section\[(\d+)]\.?", lambda found: field_name(int(found[1]), ""), place.strip("`$."))
    if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", fault):
        fault = f"unknown key `{unknown[1]}`{_hint(unknown[1], place)}"
    elif place == "section" and fault == "Expected `array`, got `object`":
        fault = "write [[section]], with double brackets"
    elif place.endswith(", start"):
        fault = 'must be "any" or "odd"'
    fault = fault.replace("Object missing required field", "missing key").replace(" | null", "")
    return f"{place.rstrip(', ')}: {fault}" if place else fault


def _hint(key: str, place: str) -> str:
    if key in Definition.__struct_encode_fields__:
        return " (it belongs at the top of the file, above every [table] and [[section]])"
    owner = SectionRule if place.startswith("section") else TableSpec if place else Definition
    close = difflib.get_close_matches(key.lower(), owner.__struct_encode_fields__, n=1)
    return f" (did you mean `{close[0]}`?)" if close else ""
