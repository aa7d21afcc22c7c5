import subprocess
import sys
from pathlib import Path

from pressrun.store.staging import Staging
from tests.support.waiting import until

STAGES_AND_WAITS = """
from pressrun.store.staging import Staging
print((staging := Staging()).write([b"a customer"]), flush=True)
input()
"""


def test_staged_inputs_go_when_the_request_ends():
    staging = Staging()
    path = staging.write([b"a customer"])
    assert path.read_bytes() == b"a customer"

    staging.close()

    assert not path.parent.exists()


async def test_staged_inputs_go_when_their_process_is_killed():
    command = [sys.executable, "-c", STAGES_AND_WAITS]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        path = Path(process.stdout.readline().strip())
        assert path.read_bytes() == b"a customer"
        process.kill()

    await until(lambda: not path.parent.exists(), "the folder to go")
