"""Reads /metrics as Prometheus does."""

import httpx
from prometheus_client.parser import text_string_to_metric_families
from prometheus_client.samples import Sample


def samples_in(response: httpx.Response) -> list[Sample]:
    return [each for family in text_string_to_metric_families(response.text) for each in family.samples]


async def values_of(http: httpx.AsyncClient, name: str, **labels: str) -> list[float]:
    """One for each series that has these labels, whatever others it has."""
    samples = samples_in(await http.get("/metrics"))
    return [each.value for each in samples if each.name == name and labels.items() <= each.labels.items()]
