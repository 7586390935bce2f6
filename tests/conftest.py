import os
from pathlib import Path
from uuid import uuid4

import pytest
from hypothesis import HealthCheck, settings

from placer.cli.main import main
from placer.engines.elastic.writer import remove

pytest_plugins = ["tests.server_fixtures", "tests.browser_fixtures"]

ROOT = Path(__file__).parent.parent
NO_DATA = "the benchmark data is missing: name its folder in PLACER_DATA"

settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI") and NO_DATA not in str(report.longrepr):
        report.outcome = "failed"
    return report


@pytest.fixture(scope="session", autouse=True)
def _away_from_the_users_downloads(tmp_path_factory):
    """Fixtures of a module or the session are made before each test's own folder is set."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PLACER_STATE", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(autouse=True)
def _away_from_the_users_own(monkeypatch, tmp_path_factory):
    for name in ("INDEX", "USER", "PASSWORD", "API_KEY", "CA_FILE", "ALLOW_HTTP"):
        monkeypatch.delenv(f"PLACER_{name}", raising=False)
    monkeypatch.setenv("PLACER_STATE", str(tmp_path_factory.mktemp("state")))


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("PLACER_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(NO_DATA)
    return folder


@pytest.fixture(scope="session")
def samples():
    return ROOT / "tests" / "samples"


@pytest.fixture(scope="session")
def examples():
    return ROOT / "examples"


@pytest.fixture(
    scope="session", params=["embedded", pytest.param("server", marks=pytest.mark.server)]
)
def new_location(request, tmp_path_factory):
    """Makes unused index locations, on each engine in turn."""
    if request.param == "embedded":
        yield lambda: tmp_path_factory.mktemp("index")
        return
    url, made = request.getfixturevalue("server_url"), []

    def new_url():
        made.append(f"{url}/test-{uuid4().hex[:12]}")
        return made[-1]

    yield new_url
    for location in made:
        remove(location)


@pytest.fixture
def location(new_location):
    return new_location()


@pytest.fixture
def cli(capsys):
    """Runs the command line, and gives its exit code, output and messages."""

    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        return ended.value.code, *capsys.readouterr()

    return run
