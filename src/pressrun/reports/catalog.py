"""Finds a report's folder by its name."""

from pathlib import Path

from pressrun.errors import InvalidInput, UnknownReport
from pressrun.models import ParamInfo, ReportInfo, TableInfo
from pressrun.reports.bases import is_only_a_base
from pressrun.reports.definition import FILE, parse_definition
from pressrun.reports.snapshot import decode_text

SAMPLES = Path(__file__).parent.parent / "samples" / "reports"


def known_reports(folder: Path | None) -> dict[str, Path]:
    """The samples and the user's reports. A user's report hides a sample of the same name."""
    if folder is not None and not folder.is_dir():
        raise InvalidInput(f"PRESSRUN_REPORTS: {folder} is not a folder")
    parents = [SAMPLES] if folder is None else [SAMPLES, folder.absolute()]
    found = {file.parent.name: file.parent for parent in parents for file in parent.glob(f"*/{FILE}")}
    return {name: found[name] for name in sorted(found) if not name.startswith(".")}


def find_report(report: str | Path, folder: Path | None) -> Path:
    """A string is only ever a name, so that a remote caller cannot point at a folder."""
    if isinstance(report, Path):
        if not (report / FILE).is_file():
            raise UnknownReport(f"{report} is not a report: it has no {FILE}")
        return report.resolve()
    known = known_reports(folder)
    if report not in known:
        raise UnknownReport(f"unknown report {report[:100]!r}; the known ones are {', '.join(known)}")
    return known[report]


def describe_reports(folder: Path | None) -> list[ReportInfo]:
    known = known_reports(folder).items()
    return [_describe(name, found) for name, found in known if not is_only_a_base(found)]


def _describe(name: str, folder: Path) -> ReportInfo:
    try:
        definition = parse_definition(decode_text((folder / FILE).read_bytes(), FILE))
    except (InvalidInput, OSError) as error:
        return ReportInfo(name=name, error=getattr(error, "strerror", None) or str(error))
    return ReportInfo(
        name=name,
        table=bool(definition.table or definition.tables),
        splittable=len(definition.repeated_lists) == 1,
        params=[
            ParamInfo(name=key, type=spec.type, default=spec.default_text(), required=spec.required)
            for key, spec in definition.params.items()
        ],
        tables=[
            TableInfo(name=key, columns=dict(spec.columns), within=spec.within)
            for key, spec in definition.tables.items()
        ],
    )
