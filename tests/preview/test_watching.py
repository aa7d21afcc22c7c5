import os
import shutil

import pytest

from pressrun.preview.inputs import PreviewInputs
from pressrun.preview.watching import InputWatcher
from tests.support.reports import write_report

GREETING = "The preview is at this address."
INPUTS = ["report/page.html", "brand/logo.svg", "sent/data.json", "files/deep/a.css"]


@pytest.fixture
def watcher(tmp_path):
    write_report(tmp_path / "report", 'base = "brand"')
    for name in INPUTS:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("old")
    return InputWatcher(
        PreviewInputs(tmp_path / "report", tmp_path / "sent/data.json", tmp_path / "files"), GREETING
    )


@pytest.mark.parametrize("name", INPUTS)
def test_saves_are_noticed_after_a_folder_was_replaced_or_linked_elsewhere(watcher, tmp_path, name):
    file, folder = tmp_path / name, tmp_path / name.partition("/")[0]

    def noticed():
        return watcher.has_changed() and not watcher.has_changed()

    for copy in ("first", "second"):
        shutil.copytree(folder, tmp_path / copy)
    shutil.rmtree(folder)
    assert noticed()
    for copy in ("first", "second"):
        folder.unlink(missing_ok=True)
        folder.symlink_to(copy)
        assert noticed()
        file.write_text("newer")
        assert noticed()


def test_a_file_of_the_same_size_and_date_is_noticed(watcher, tmp_path):
    page, other = tmp_path / "report/page.html", tmp_path / "other"
    other.write_text("new")
    os.utime(other, ns=(page.stat().st_atime_ns, page.stat().st_mtime_ns))
    other.replace(page)

    assert watcher.has_changed()


def test_logs_hidden_files_and_neighbours_are_no_change(watcher, tmp_path):
    (tmp_path / "report/loop").symlink_to(".")
    assert watcher.has_changed()

    for name in ("report/debug.log", "files/run.log.1", "report/.page.html.swp", "sent/other.json"):
        (tmp_path / name).write_text("text")
    (tmp_path / "report/out.txt").write_text(f"{GREETING}\n1 page")

    assert not watcher.has_changed()


def test_a_log_that_the_report_prints_is_an_input(watcher, tmp_path):
    (tmp_path / "report/page.html").write_text('{% include item.name ~ ".log" %}')
    assert watcher.has_changed()

    (tmp_path / "report/changes.log").write_text("text")

    assert watcher.has_changed()
