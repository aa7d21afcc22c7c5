import pytest

from pressrun.embedded.setup import set_up
from pressrun.errors import SetupError


async def set_up_printing(machine):
    await set_up(chromium=None, need_temporal=False, need_chromium=True, say=machine.say)


def installs(machine):
    return [
        run.split("--no-install-recommends ")[1] for run in machine.runs_of("apt-get") if " install " in run
    ]


async def test_with_all_present_it_only_says_what_it_found(machine):
    browser, temporal, _ = map(machine.program, ["chromium", "temporal", "fc-list"])
    machine.apt_get()

    await set_up(chromium=None, need_temporal=True, need_chromium=True, say=machine.say)

    chromium_line, fonts_line, temporal_line = machine.said
    assert (chromium_line, temporal_line) == (f"Chromium: {browser}", f"Temporal: {temporal}")
    assert fonts_line.startswith("Fonts: Latin,")
    assert machine.runs_of("apt-get") == []


async def test_what_is_not_needed_is_not_looked_for(machine):
    machine.apt_get()

    await set_up(chromium=None, need_temporal=False, need_chromium=False, say=machine.say)

    assert machine.log == []


async def test_root_is_told_of_each_system_package_before_it_is_installed(machine):
    machine.apt_get(chromium="chromium-headless-shell", fontconfig="fc-list")

    await set_up_printing(machine)

    fonts = "fontconfig fonts-liberation fonts-noto-cjk fonts-noto-color-emoji fonts-noto-core"
    assert installs(machine) == ["chromium-headless-shell", fonts]
    for packages in installs(machine):
        notice, install = (line for line in machine.log if line.endswith(f"recommends {packages}"))
        assert notice.startswith("Installing system packages")
        assert install.startswith("$ apt-get")
    assert machine.said[-1].startswith("Fonts: Latin,")


async def test_a_user_installs_through_sudo_that_needs_no_password(machine):
    machine.log_in_as_user()
    machine.program("sudo", '[ "$1" = -n ] && shift && exec "$@"')
    machine.program("fc-list")
    machine.apt_get(chromium="chromium-headless-shell")

    await set_up_printing(machine)

    assert installs(machine) == ["chromium-headless-shell"]
    assert len(machine.runs_of("sudo")) == len(machine.runs_of("apt-get"))


async def test_a_user_who_can_install_nothing_gets_every_command(machine):
    machine.log_in_as_user()
    machine.program("sudo", "echo 'a password is required' >&2; exit 1")
    machine.program("fc-list", 'case "$*" in *lang=ja*) exit 1;; esac')
    machine.apt_get()

    with pytest.raises(
        SetupError, match=r"Failed to download.*sudo apt-get install .* chromium-headless-shell`"
    ):
        await set_up_printing(machine)

    assert machine.runs_of("apt-get") == []
    assert "none found for Japanese." in machine.said[-1]
    assert machine.said[-1].endswith("sudo apt-get install -y --no-install-recommends fonts-noto-cjk`")


async def test_fonts_that_cannot_be_installed_are_only_a_notice(machine):
    machine.program("chromium")
    machine.program("fc-list", 'case "$*" in *charset*) exit 1;; esac')
    machine.program("apt-get", "echo 'E: Unable to locate package' >&2; exit 100")

    await set_up_printing(machine)

    assert installs(machine) == ["fonts-noto-color-emoji"]
    assert machine.said[-2] == "apt-get failed: E: Unable to locate package"
    assert "none found for emoji." in machine.said[-1]


async def test_ubuntu_gets_the_build_of_playwright(machine):
    machine.become(ID="linuxmint", ID_LIKE="ubuntu debian")
    machine.apt_get()
    machine.program("fc-list")
    browser = machine.playwright_build("chromium_headless_shell-1200", "chrome-linux/headless_shell")
    download = machine.playwright.rename(machine.folder / "download")
    machine.program("playwright", f"cp -R {download} {machine.playwright}")

    await set_up_printing(machine)

    assert f"Chromium: {browser}" in machine.said
    assert machine.runs_of("apt-get") == []
    [getting] = machine.runs_of("pip")
    assert getting.endswith(f"--target {machine.folder}/cache/pressrun/programs/playwright playwright>=1.50")


async def test_playwright_comes_through_uv_where_there_is_one_and_its_failure_is_named(machine):
    machine.become(ID="ubuntu")
    machine.program("fc-list")
    machine.program("uv", "echo 'no route to the index' >&2; exit 2")

    with pytest.raises(
        SetupError, match=r"no route to the index.*`uv pip install .* && .*playwright install"
    ):
        await set_up_printing(machine)

    assert machine.runs_of("playwright") == []


async def test_a_downloaded_browser_that_lacks_libraries_gets_their_command(machine):
    failure = "echo 'libnss3.so: cannot open shared object file' >&2; exit 127"
    machine.playwright_build("chromium_headless_shell-1200", "chrome-linux/headless_shell", failure)

    with pytest.raises(SetupError, match=r"libnss3.*playwright install-deps chromium`"):
        await set_up_printing(machine)


async def test_a_wrong_setting_installs_no_browser_and_does_not_hide_the_rest(machine):
    machine.apt_get(chromium="chromium-headless-shell")
    machine.program("fc-list")
    temporal = machine.program("temporal")

    with pytest.raises(SetupError, match="PRESSRUN_CHROMIUM"):
        await set_up(chromium="~/nothing", need_temporal=True, need_chromium=True, say=machine.say)

    assert installs(machine) == []
    assert machine.said[-1] == f"Temporal: {temporal}"
