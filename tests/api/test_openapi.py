import asyncio
import subprocess
import sys
from pathlib import Path

from tests.support.reports import letters


async def test_schemathesis_finds_no_server_error(deploy, serve, tmp_path):
    deployment = await deploy(combined_max_sections=1)
    http = await serve(deployment)
    status, _ = await deployment.export("letters", letters(1))
    # A real export and report, so that requests get past the 404s. Deleting it would end that.
    (tmp_path / "schemathesis.toml").write_text(
        f'[parameters]\n"path.id" = "{status.id}"\n"path.name" = "letters"\n'
        '[[operations]]\ninclude-method = "DELETE"\nparameters = { "path.id" = "unknown" }\n'
    )
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{http.base_url}/openapi.json"]
    command += ["--checks=not_a_server_error,response_schema_conformance", "--phases=coverage,fuzzing"]
    command += ["--max-examples=25", "--seed=1", "--request-timeout=90", "--suppress-health-check=all"]

    run = await asyncio.to_thread(subprocess.run, command, cwd=tmp_path, capture_output=True, text=True)

    assert run.returncode == 0, run.stdout + run.stderr
    assert " passed" in run.stdout
