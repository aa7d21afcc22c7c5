import pytest

from pressrun.embedded.chromium import find_chromium
from pressrun.errors import SetupError

PLAYWRIGHT_SHELL = "chrome-headless-shell-linux64/chrome-headless-shell"


def test_the_setting_wins_as_a_path_or_a_name(machine):
    machine.program("chromium-headless-shell")
    mine = machine.program("my-browser")

    assert [find_chromium(setting) for setting in (str(mine), "my-browser", "~/bin/my-browser")] == [mine] * 3


@pytest.mark.parametrize("setting", ["~/nothing", "~/bin", "~/log"])
def test_a_wrong_setting_is_not_passed_over(machine, setting):
    machine.program("chromium")

    with pytest.raises(SetupError, match=f"PRESSRUN_CHROMIUM is {setting},"):
        find_chromium(setting)


def test_a_headless_shell_is_preferred_and_then_path(machine):
    for add in (
        lambda: machine.playwright_build("chromium-1200", "chrome-linux64/chrome"),
        lambda: machine.program(machine.folder / "Applications/Chromium"),
        lambda: machine.program("google-chrome"),
        lambda: machine.playwright_build("chromium_headless_shell-999", "chrome-linux/headless_shell"),
        lambda: machine.playwright_build("chromium_headless_shell-1200", PLAYWRIGHT_SHELL),
        lambda: machine.program("chromium-headless-shell"),
    ):
        better = add()
        assert find_chromium() == better


def test_snaps_and_unfinished_downloads_do_not_count(machine):
    machine.program("chromium-browser", 'exec /snap/bin/chromium "$@"')
    (machine.bin / "chromium").symlink_to(machine.program("snap"))
    machine.program(machine.playwright / "chromium_headless_shell-1200" / PLAYWRIGHT_SHELL)

    with pytest.raises(SetupError, match="no Chromium was found"):
        find_chromium()


@pytest.mark.parametrize(
    ("system", "installer", "command"),
    [
        ("debian", "apt-get", "sudo apt-get install -y --no-install-recommends chromium-headless-shell`"),
        ("ubuntu", "apt-get", "-m playwright install --with-deps --only-shell chromium`"),
        ("fedora", "dnf", "`sudo dnf install -y chromium-headless`"),
    ],
)
def test_without_one_the_error_has_the_command_for_this_system(machine, system, installer, command):
    machine.become(ID=system)
    machine.program(installer)
    machine.log_in_as_user()

    with pytest.raises(SetupError, match=command):
        find_chromium()
    assert machine.log == []
