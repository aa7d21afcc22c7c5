"""What each sample.json holds. `python -m tests.samples.sample_files` writes them again."""

from pathlib import Path

import msgspec

import pressrun.samples
from pressrun.samples.assessment import assessment_data
from pressrun.samples.combined import combined_data

SAMPLES = Path(pressrun.samples.__file__).parent
GENERATORS = {"assessment": assessment_data, "combined": lambda: combined_data(12)}

_ENCODER = msgspec.json.Encoder(decimal_format="number")


def readable_json(value, indent=""):
    """Indented, but with each innermost object or list on one line, which keeps the files small."""
    children = value.values() if isinstance(value, dict) else value if isinstance(value, list) else []
    if not any(isinstance(child, dict | list) for child in children):
        return msgspec.json.format(_ENCODER.encode(value), indent=0).decode()
    inner = indent + "  "
    if isinstance(value, list):
        return "[\n" + ",\n".join(inner + readable_json(child, inner) for child in value) + f"\n{indent}]"
    lines = (f"{inner}{readable_json(key)}: {readable_json(child, inner)}" for key, child in value.items())
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"


if __name__ == "__main__":
    for name, generate in GENERATORS.items():
        path = SAMPLES / "reports" / name / "sample.json"
        path.write_text(readable_json(generate()) + "\n", encoding="utf-8")
