"""Finds or installs Temporal's command line, which holds the development server."""

import shutil
from collections.abc import Callable
from pathlib import Path

from pressrun.embedded.conda import CondaProgram

TEMPORAL_CLI = CondaProgram(
    package="temporalio-cli",
    version="1.7.0",
    executable="temporal",
    remedy=(
        "Put Temporal's command line on PATH (`brew install temporal`, or "
        "`conda install -c conda-forge temporalio-cli`), or set TEMPORAL_ADDRESS to a running Temporal"
    ),
)


def find_temporal() -> Path | None:
    on_path = shutil.which("temporal")
    return Path(on_path) if on_path else TEMPORAL_CLI.find()


async def ensure_temporal(say: Callable[[str], None]) -> Path:
    return find_temporal() or await TEMPORAL_CLI.ensure(say)
