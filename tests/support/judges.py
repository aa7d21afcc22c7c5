"""Asks independent programs whether a PDF is what it says: veraPDF, qpdf, pdfsig and pdfinfo."""

import asyncio
import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from pressrun.embedded.conda import CondaProgram
from tests.support.pdfs import Pdf

VERAPDF = CondaProgram(
    package="verapdf",
    version="1.31.79",
    executable="verapdf",
    remedy="The tests need it to judge PDF/A and PDF/UA: put `verapdf` on the PATH",
)
# A run is too short to gain from the optimising compiler or a parallel collector.
_JAVA_OPTIONS = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"


@dataclass(frozen=True)
class Signature:
    """What pdfsig says of one signature."""

    signer: str
    kind: str
    valid: bool
    covers_whole_file: bool


def install_verapdf() -> None:
    """conda-forge does not have it for every platform, so one on the PATH serves too."""
    if not shutil.which("verapdf"):
        asyncio.run(VERAPDF.ensure(print))


def broken_rules(pdfs: Iterable[Pdf]) -> list[dict[str, list[str]]]:
    """For each file, the rules that it breaks of each standard that it claims, by report.toml's names.

    A file that claims nothing is judged as PDF/A-1b. Starting veraPDF takes seconds, so give it many files.
    """
    program = VERAPDF.find() or shutil.which("verapdf")
    assert program, "veraPDF is missing: run `python -m tests.support.install`"
    environment = {**os.environ, "JAVA_OPTS": _JAVA_OPTIONS}
    if VERAPDF.find():
        environment["JAVACMD"] = str(VERAPDF.folder / "bin" / "java")
    options = ["--format", "json", "--maxfailuresdisplayed", "3"]
    with _as_files(pdfs) as paths:
        result = subprocess.run([program, *options, *paths], capture_output=True, env=environment)
    assert result.stdout, result.stderr
    jobs = {Path(job["itemDetails"]["name"]).name: job for job in json.loads(result.stdout)["report"]["jobs"]}
    return [_verdicts(jobs[path.name]) for path in paths]


def assert_conform(pdfs: Iterable[Pdf], standards: Iterable[str]) -> None:
    """Each file claims exactly these standards, meets them, and is sound in qpdf's eyes."""
    pdfs, faultless = list(pdfs), {standard: [] for standard in standards}
    assert pdfs
    for number, (pdf, broken) in enumerate(zip(pdfs, broken_rules(pdfs), strict=True)):
        assert broken == faultless, f"file {number}: {json.dumps(broken, indent=2)}"
        qpdf_check(pdf)


def unlocked(pdf: Pdf, password: str) -> bytes:
    """For veraPDF, which derives a wrong AES-256 key from some random salts."""
    with _as_files([pdf]) as [path]:
        return subprocess.check_output(["qpdf", "--decrypt", f"--password={password}", path, "-"])


def qpdf_check(pdf: Pdf, *, password: str = "") -> str:
    """Fails on a warning too. Returns what qpdf says, which includes the encryption and the permissions."""
    result = _run(["qpdf", "--check", f"--password={password}"], pdf)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def signatures(pdf: Pdf, *, password: str = "") -> list[Signature]:
    """It does not ask whether a certificate is trusted."""
    said = _run(["pdfsig", "-nocert", "-upw", password], pdf).stdout
    return [
        Signature(
            signer=re.search("Signer Certificate Common Name: (.*)", part)[1],
            kind=re.search("Signature Type: (.*)", part)[1],
            valid="Signature is Valid." in part,
            covers_whole_file="- Total document signed" in part,
        )
        for part in re.split(r"Signature #\d+:", said)[1:]
    ]


def structure(pdf: Pdf, *, password: str = "") -> str:
    """The tags and their text in reading order, as an indented tree."""
    result = _run(["pdfinfo", "-struct-text", "-upw", password], pdf)
    assert result.returncode == 0 and not result.stderr, result.stderr
    return result.stdout


def _verdicts(job: dict) -> dict[str, list[str]]:
    assert "validationResult" in job, f"veraPDF could not read the file: {job}"
    return {
        verdict["profileName"].split()[0].replace("B", "b"): [
            f"{rule['clause']}-{rule['testNumber']}: {check.get('errorMessage')} at {check['context']}"
            for rule in verdict["details"]["ruleSummaries"]
            for check in rule["checks"]
        ]
        for verdict in job["validationResult"]
    }


def _run(command: list[str], pdf: Pdf) -> subprocess.CompletedProcess[str]:
    with _as_files([pdf]) as paths:
        return subprocess.run([*command, *paths], capture_output=True, encoding="utf-8", errors="replace")


@contextmanager
def _as_files(pdfs: Iterable[Pdf]) -> Iterator[list[Path]]:
    with tempfile.TemporaryDirectory() as folder:
        paths = []
        for number, pdf in enumerate(pdfs):
            paths.append(Path(folder, f"{number}.pdf"))
            paths[-1].write_bytes(pdf if isinstance(pdf, bytes) else pdf.read_bytes())
        yield paths
