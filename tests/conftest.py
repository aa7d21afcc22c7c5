import os

import pytest

pytest_plugins = ["tests.support.s3", "tests.support.fixtures", "tests.support.browsers"]

_SERVER_FIXTURES = {
    "temporal_address",
    "browser",
    "chromium",
    "own_chromium",
    "printer",
    "running_stand_in",
    "moto_s3",
    "real_s3",
}
# These start servers of their own.
_SERVER_FOLDERS = {"chaos", "cli", "preview", "standards"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if _SERVER_FIXTURES & _fixtures_of(item) or item.path.parent.name in _SERVER_FOLDERS:
            item.add_marker("server")


def _fixtures_of(item):
    """Also those that a parameter names, which a test asks for only once it runs."""
    parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
    return {*item.fixturenames, *(value for value in parameters if isinstance(value, str))}


@pytest.fixture(scope="session", autouse=True)
def _no_settings_from_outside(tmp_path_factory):
    """The developer's own deployment must never be what the tests run against."""
    with pytest.MonkeyPatch.context() as environment:
        for name in list(os.environ):
            kept = name == "PRESSRUN_CHROMIUM" or name.startswith("PRESSRUN_TEST_")
            if name.startswith(("PRESSRUN_", "TEMPORAL_", "AWS_")) and not kept:
                environment.delenv(name)
        environment.setenv("PRESSRUN_HOME", str(tmp_path_factory.mktemp("home")))
        environment.setenv("TEMPORAL_CONFIG_FILE", os.devnull)
        environment.setenv("AWS_EC2_METADATA_DISABLED", "true")
        yield
