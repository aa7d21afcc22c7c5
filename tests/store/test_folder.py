import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from pressrun.errors import Unavailable
from pressrun.store.folder import FolderStore


@pytest.fixture
def store(tmp_path):
    return FolderStore(tmp_path / "store")


def on_disk(store):
    return sorted(str(path.relative_to(store.root)) for path in store.root.rglob("*"))


def kill_a_writer_of(store, key, pipe):
    """It copies from a pipe, so it is still writing when it dies."""
    os.mkfifo(pipe)
    program = (
        "import sys; from pathlib import Path; from pressrun.store.folder import FolderStore;"
        "FolderStore(Path(sys.argv[1])).put_file(sys.argv[2], Path(sys.argv[3]))"
    )
    with (
        subprocess.Popen([sys.executable, "-c", program, store.root, key, pipe]) as writer,
        pipe.open("wb", buffering=0) as feed,
    ):
        feed.write(bytes(4_000_000))
        writer.kill()


def test_a_killed_writer_leaves_only_what_discard_partial_removes(store, tmp_path):
    store.put("a/result", b"earlier")
    kill_a_writer_of(store, "a/result", tmp_path / "pipe-1")
    kill_a_writer_of(store, "a/deep/new", tmp_path / "pipe-2")
    kill_a_writer_of(store, "b/other", tmp_path / "pipe-3")

    assert store.get("a/result") == b"earlier"
    assert list(store.keys("")) == ["a/result"]

    store.discard_partial("a/")
    assert [path.split("-")[0] for path in on_disk(store)] == ["a", "a/result", "b", "b/.partial"]


def test_delete_prunes_the_folders_that_it_empties(store):
    store.put("a/b/c/d", b"")
    store.put("a/e", b"")

    store.delete(["a/b/c/d"])
    assert on_disk(store) == ["a", "a/e"]

    store.delete(["a/e"])
    assert on_disk(store) == []
    assert store.root.is_dir()


def test_pruning_does_not_trip_writers_to_the_same_folders(store):
    def write_and_delete(writer):
        key = f"a/b/c/{writer}"
        for turn in range(300):
            store.put(key, b"content", durable=turn % 10 == 0)
            assert key in store.keys("a/")
            store.delete([key])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write_and_delete, range(4)))

    assert list(store.keys("")) == []


def test_listing_opens_only_the_folders_that_it_needs(store, monkeypatch):
    for folder in "abcde":
        store.put(f"k/{folder}/1", b"")
    opened, scandir = [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda path: opened.append(path.name) or scandir(path))

    assert next(store.keys("k/", after="k/c/1")) == "k/d/1"
    assert opened == ["k", "c", "d"]


def test_a_durable_write_syncs_the_file_before_it_is_visible_and_then_its_folders(store, monkeypatch):
    synced = []
    monkeypatch.setattr(os, "fsync", lambda file: synced.append((os.fstat(file).st_ino, store.size("a/b"))))

    store.put("cache/entry", b"cheap", durable=False)
    store.create("a/b", b"12")

    file, folder, root = ((store.root / name).stat().st_ino for name in ("a/b", "a", "."))
    assert synced == [(file, None), (folder, 2), (root, 2)]


@pytest.mark.parametrize(("umask", "mode"), [(0o077, 0o600), (0o007, 0o660)])
def test_permissions_follow_the_umask(store, umask, mode):
    earlier = os.umask(umask)
    try:
        store.put("a/put", b"")
        store.create("a/created", b"")
    finally:
        os.umask(earlier)

    assert {stat.S_IMODE(path.stat().st_mode) for path in (store.root / "a").iterdir()} == {mode}


def test_a_root_that_is_a_file_is_a_fault_and_not_an_empty_store(store):
    store.root.touch()

    for use in (
        store.check,
        lambda: store.put("a/b", b""),
        lambda: store.create("a/b", b""),
        lambda: store.get("a/b"),
        lambda: store.size("a/b"),
        lambda: store.read("a/b"),
        lambda: list(store.keys("a/")),
        lambda: store.delete(["a/b"]),
    ):
        with pytest.raises(Unavailable, match=rf"{store.root} \(PRESSRUN_STORE\).*Not a directory"):
            use()


def test_a_failed_write_leaves_nothing(store):
    store.put("a/b", b"")

    for write in (store.put, store.create):
        with pytest.raises(Unavailable):
            write("a", b"in the place of a folder")

    assert on_disk(store) == ["a", "a/b"]
