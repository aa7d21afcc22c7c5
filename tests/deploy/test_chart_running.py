"""Runs the chart's containers as local processes, with the arguments, settings and probes that it renders."""

import re
import signal

import httpx

from pressrun.client import connect
from tests.support import pdfs
from tests.support.deploy_tools import DEPLOY
from tests.support.metrics import samples_in
from tests.support.reports import teams, write_charted
from tests.support.s3 import free_ports
from tests.support.waiting import PATIENCE


def as_local_process(container, sources, port, folder):
    """Gives its arguments and variables. Pods have a port and a /tmp each, and here they share a machine."""
    variables = {}
    for source in container["envFrom"]:
        ((kind, reference),) = source.items()
        variables |= sources[kind, reference["name"]]
    for each in container["env"]:
        # The only reference is to the CPU request, rounded up.
        variables[each["name"]] = each.get("value", "1").replace("/tmp", str(folder))
    local = {"0.0.0.0": "127.0.0.1", str(container["ports"][0]["containerPort"]): str(port)}
    return [local.get(each, each) for each in container["args"]], {
        name: local.get(value, value) for name, value in variables.items()
    }


async def test_the_rendered_processes_pass_their_probes_export_and_stop_cleanly(
    chart, temporal_address, moto_s3, tmp_path, start_program
):
    write_charted(tmp_path / "reports/scores")
    bucket = moto_s3.new_bucket()
    settings = {
        "PRESSRUN_QUEUE_PREFIX": bucket,
        "PRESSRUN_REPORTS": str(tmp_path / "reports"),
        "PRESSRUN_DESTINATIONS": f"out=s3://{bucket}/out",
    }
    rendered = chart.render(
        temporal={"address": temporal_address}, store=f"s3://{bucket}/store", settings=settings
    )
    sources = {
        ("configMapRef", "pressrun"): rendered["ConfigMap", "pressrun"]["data"],
        ("secretRef", "secrets"): {"PRESSRUN_API_KEYS": "key", "PRESSRUN_SECRET": "s", **moto_s3.environment},
    }
    containers = {
        name.removeprefix("pressrun-"): each["spec"]["template"]["spec"]["containers"][0]
        for (kind, name), each in rendered.items()
        if kind == "Deployment"
    }
    ports, programs = dict(zip(containers, free_ports(len(containers)), strict=True)), []
    for name, container in containers.items():
        arguments, variables = as_local_process(container, sources, ports[name], tmp_path / name)
        programs.append(start_program(*arguments, environment=variables))

    async with httpx.AsyncClient(timeout=PATIENCE) as http:
        for program, (name, container) in zip(programs, containers.items(), strict=True):
            await program.says("Pressrun is at|The worker is serving")
            for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
                request = container[probe]["httpGet"]
                assert request["port"] == container["ports"][0]["name"]
                answer = await http.get(f"http://127.0.0.1:{ports[name]}{request['path']}")
                assert answer.json() == {"status": "ok"}

        async with connect(url=f"http://127.0.0.1:{ports['api']}", api_key="key") as press:
            status = await (await press.start("scores", teams(1), deliver="out")).wait()
        scraped = {}
        for name, port in ports.items():
            page = await http.get(f"http://127.0.0.1:{port}/metrics", headers={"authorization": "Bearer key"})
            scraped[name] = {each.name for each in samples_in(page)}

    delivered = moto_s3.client.get_object(Bucket=bucket, Key=f"out/{status.id}/{status.filename}")
    assert "T0" in pdfs.page_texts(delivered["Body"].read())[0]
    assert all("temporal_request_total" in names for names in scraped.values())
    assert [name for name in scraped if "pressrun_items_remaining" in scraped[name]] == ["api", "workflows"]
    alerted = set(
        re.findall(r"\b(?:pressrun|temporal)_\w+", (DEPLOY / "helm/pressrun/alerts.yaml").read_text())
    )
    assert alerted - set().union(*scraped.values()) == {"pressrun_schedule_refusals_total"}
    for program in programs:
        program.process.send_signal(signal.SIGTERM)
    assert [await program.exit_status() for program in programs] == [0] * len(programs)
