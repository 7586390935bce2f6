"""A real search server for the tests. One that cannot start fails them; nothing is skipped."""

import os
import shutil
import subprocess
import urllib.request
from pathlib import Path

import pytest

from tools import search_server


def docker_runs():
    found = shutil.which("docker")
    return found and subprocess.run([found, "info"], capture_output=True).returncode == 0


def answers(url):
    try:
        with urllib.request.urlopen(f"{url}/_cluster/health?wait_for_status=yellow", timeout=40):
            return True
    except OSError:
        return False


@pytest.fixture(scope="session")
def docker_compose_file():
    return str(Path(__file__).parents[1] / "docker-compose.yml")


@pytest.fixture(scope="session")
def docker_setup():
    return ["up --detach elasticsearch"]


@pytest.fixture(scope="session")
def server_url(request):
    """The server that PLACER_TEST_SERVER names, else Elasticsearch in Docker, else OpenSearch."""
    if named := os.environ.get("PLACER_TEST_SERVER"):
        yield named.rstrip("/")
    elif docker_runs():
        port = search_server.free_port()
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("ELASTICSEARCH_PORT", str(port))
            url = f"http://127.0.0.1:{port}"
            request.getfixturevalue("docker_services").wait_until_responsive(
                lambda: answers(url), timeout=search_server.START_SECONDS, pause=1
            )
            yield url
    else:
        with search_server.running(brief=True) as nodes:
            yield nodes[0].url
