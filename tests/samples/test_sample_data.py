import base64
import io
import json
import re
import zlib
from decimal import Decimal

import jsonschema
import pytest
from PIL import Image

from pressrun.samples.assessment import assessment_data
from pressrun.samples.combined import combined_data
from tests.samples.sample_files import GENERATORS, SAMPLES, readable_json

SCREENSHOT = re.compile(r"data:image/png;base64,([\w+/=]+)")


def open_screenshot(found):
    return Image.open(io.BytesIO(base64.b64decode(found[1]))).convert("RGB")


def parse_with_pixels_for_pictures(text):
    """Builds of zlib compress the same pixels differently."""
    text = SCREENSHOT.sub(lambda found: str(zlib.crc32(open_screenshot(found).tobytes())), text)
    return json.loads(text, parse_float=Decimal)


@pytest.mark.parametrize("name", GENERATORS)
def test_sample_json_is_its_generators_output(name):
    stored = (SAMPLES / "reports" / name / "sample.json").read_text(encoding="utf-8")
    generated = readable_json(GENERATORS[name]())
    assert parse_with_pixels_for_pictures(stored) == parse_with_pixels_for_pictures(generated), (
        "run: python -m tests.samples.sample_files"
    )


@pytest.mark.parametrize("name", GENERATORS)
def test_the_schema_takes_the_generated_data_and_not_an_empty_object(name):
    schema = json.loads((SAMPLES / "reports" / name / "schema.json").read_text(encoding="utf-8"))
    jsonschema.validate(GENERATORS[name](), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({}, schema)


def test_an_account_depends_on_the_seed_and_not_on_the_count():
    few = combined_data(3)["accounts"]
    assert combined_data(40)["accounts"][:3] == few
    assert combined_data(3, seed=1)["accounts"] != few


def test_the_books_balance():
    data = combined_data(50)
    for account in data["accounts"]:
        balance = account["opening"]
        for entry in account["transactions"]:
            balance += entry["amount"]
            assert entry["balance"] == balance
        assert balance == account["closing"] == account["daily_balances"][-1]
        assert account["paid_out"] == -sum(min(entry["amount"], 0) for entry in account["transactions"])
    total = sum(account["closing"] for account in data["accounts"])
    portfolio = data["portfolio"]
    assert total == portfolio["closing"] == portfolio["daily_balances"][-1]["balance"]
    assert total == portfolio["opening"] + portfolio["paid_in"] - portfolio["paid_out"]
    assert total == sum(product["closing"] for product in portfolio["products"])


def test_the_summarys_data_does_not_grow_with_the_accounts():
    small, large = (combined_data(count)["portfolio"] for count in (30, 300))
    for key in ("daily_balances", "products", "largest"):
        assert len(small[key]) == len(large[key])


def test_every_finding_has_a_screenshot_with_a_red_frame():
    findings = [finding for chapter in assessment_data(seed=5)["chapters"] for finding in chapter["findings"]]
    assert len(findings) == 88
    for finding in findings:
        picture = open_screenshot(SCREENSHOT.search(finding["observed"]))
        assert (0xE0, 0x44, 0x2E) in [colour for _, colour in picture.getcolors()]
