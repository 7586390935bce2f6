import os
from pathlib import Path
from uuid import uuid4

import pytest
from hypothesis import HealthCheck, settings

pytest_plugins = ["tests.server_fixtures"]

ROOT = Path(__file__).parent.parent

settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _away_from_the_users_own(monkeypatch, tmp_path_factory):
    monkeypatch.delenv("PLACER_INDEX", raising=False)
    monkeypatch.setenv("PLACER_STATE", str(tmp_path_factory.mktemp("state")))


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("PLACER_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the benchmark data is missing: name its folder in PLACER_DATA")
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
        return lambda: tmp_path_factory.mktemp("index")
    url = request.getfixturevalue("server_url")
    return lambda: f"{url}/test-{uuid4().hex[:12]}"


@pytest.fixture
def location(new_location):
    return new_location()


@pytest.fixture
def cli(capsys):
    """Runs the command line, and gives its exit code, output and messages."""
    from placer.cli.main import main

    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        return ended.value.code, *capsys.readouterr()

    return run
