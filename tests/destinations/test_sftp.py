import asyncio
import logging
import random
import shutil
import signal

import pytest

from pressrun.destinations import sftp
from pressrun.destinations.base import Parcel
from pressrun.destinations.opening import open_destination
from pressrun.errors import Unavailable
from tests.support.sftp import SftpServer

pytestmark = pytest.mark.server
A, B = Parcel("Zoë.pdf", b"a"), Parcel("Bo.pdf", b"b")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with SftpServer(tmp_path_factory.mktemp("sshd")) as server:
        yield server


@pytest.fixture
def root(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


@pytest.fixture
async def opened():
    all = []
    yield lambda target: all.append(open_destination("house", target)) or all[-1]
    for each in all:
        await each.close()


def files(root):
    return {str(path.relative_to(root)): path.read_bytes() for path in root.rglob("*") if path.is_file()}


def before_each_rename(monkeypatch, act):
    async def replace(*arguments):
        act()
        await real(*arguments)

    real = sftp._replace
    monkeypatch.setattr(sftp, "_replace", replace)


async def test_files_arrive_over_one_connection_and_nothing_else_stays(
    server, root, opened, tmp_path, caplog
):
    caplog.set_level(logging.DEBUG)
    (tmp_path / "big").write_bytes(big := random.Random(1).randbytes(2_500_000))
    house, logins = opened(server.target(root)), server.logins

    await house.check()
    await asyncio.gather(*(house.put("acme/id", "", [parcel]) for parcel in (A, B)))
    await house.put("acme/id", "", [Parcel(A.name, tmp_path / "big")])
    await house.finish("acme/id", "", [B.name, "absent.pdf"])

    assert files(root) == {"acme/id/Zoë.pdf": big}
    assert ([path.name for path in root.iterdir()], server.logins - logins) == (["acme"], 1)
    assert "Bo.pdf" not in caplog.text


async def test_each_wrong_setting_is_named(server, root, opened, tmp_path):
    other = server.new_key("other")
    (tmp_path / "changed").write_text(f"[127.0.0.1]:{server.port} {other.with_suffix('.pub').read_text()}")
    (tmp_path / "empty").touch()

    for target, cause in [
        (server.target(root, known_hosts=tmp_path / "changed"), "host key is not in"),
        (server.target(root, known_hosts=tmp_path / "empty"), "host key is not in"),
        (server.target(root, known_hosts=tmp_path / "absent"), "`known_hosts` is not a readable"),
        (server.target(root, key=other), "refuses the user's key"),
        (server.target(root, key=tmp_path / "empty"), "`key` is not a readable"),
        (server.target(root / "absent"), "does not exist|no such file"),
    ]:
        house = opened(target)
        for use in (house.check(), house.put("id", "", [A])):
            with pytest.raises(Unavailable, match=rf"^the destination house .*({cause})"):
                await use
    assert not any(root.iterdir())


@pytest.mark.parametrize(("denied", "left"), [("remove,rmdir", 2), ("posix-rename,fsync", 1)])
async def test_a_server_that_allows_less(root, opened, tmp_path, denied, left):
    with SftpServer(tmp_path / "sshd", denied) as server:
        house = opened(server.target(root))
        await house.put("id", "", [A, B])
        await house.put("id", "", [Parcel(A.name, b"new")])
        await house.finish("id", "", [B.name])

    assert (files(root)["id/Zoë.pdf"], len(files(root))) == (b"new", left)


async def test_a_server_that_dies_shows_no_partial_file_and_is_used_again(
    root, opened, tmp_path, monkeypatch
):
    server = SftpServer(tmp_path / "sshd")
    house = opened(server.target(root))
    with server, monkeypatch.context() as patch:
        before_each_rename(patch, lambda: server.signal_sessions(signal.SIGKILL))
        with pytest.raises(Unavailable):
            await house.put("id", "", [A])
    assert files(root / "id") == {}
    with pytest.raises(Unavailable, match="refused"):
        await house.check()

    with server:
        await house.put("id", "", [A])
        await house.finish("id", "")
    assert files(root) == {"id/Zoë.pdf": b"a"}


async def test_a_server_that_hangs_is_an_outage(root, opened, tmp_path, monkeypatch):
    with SftpServer(tmp_path / "sshd") as server:
        await (house := opened(server.target(root))).check()
        server.signal_sessions(signal.SIGSTOP)
        with monkeypatch.context() as patch, pytest.raises(Unavailable, match="did not answer"):
            patch.setattr(sftp, "STEP_SECONDS", 0.1)
            await house.put("id", "", [A])

        await house.put("id", "", [A])
    assert files(root) == {"id/Zoë.pdf": b"a"}


async def test_a_collector_may_take_everything_in_mid_delivery(server, root, opened, monkeypatch):
    collected = []

    def collect():
        if not collected and (found := [path.name for path in root.rglob("*.pdf")]):
            collected.extend(found)
            for path in root.iterdir():
                shutil.rmtree(path)

    before_each_rename(monkeypatch, collect)
    await opened(server.target(root)).put("id", "", [A, B])

    assert (collected, files(root)) == ([A.name], {"id/Bo.pdf": b"b"})


async def test_a_cancel_waits_for_the_write(server, root, opened, monkeypatch):
    putting = asyncio.create_task(opened(server.target(root)).put("id", "", [A, B]))
    before_each_rename(monkeypatch, putting.cancel)

    with pytest.raises(asyncio.CancelledError):
        await putting

    assert len(files(root / "id")) == 2
