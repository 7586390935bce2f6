"""Run a real OpenSearch on loopback, without Docker, until Ctrl-C.

    python tools/search_server.py                  # http://127.0.0.1:9200; forgets its data
    python tools/search_server.py --data my-data   # keeps it
    python tools/search_server.py --nodes 2        # adds a data-only node

The first run installs OpenSearch and Java from conda-forge into the user's cache.
"""

import argparse
import asyncio
import http.client
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock
from platformdirs import site_cache_path, user_cache_path

VERSION = "3.5.0"
HOST = "127.0.0.1"
START_SECONDS = 300
NOBODY = 65534  # OpenSearch refuses to run as root.
AS_ROOT = os.geteuid() == 0


class StartError(Exception):
    """The server could not be installed or started."""


def install() -> Path:
    """The folder that holds OpenSearch and its Java. Root's own cache is closed to `nobody`."""
    cache = (site_cache_path if AS_ROOT else user_cache_path)("placer", ensure_exists=True)
    prefix = cache / f"opensearch-{VERSION}"
    plugins = prefix / "libexec/opensearch/plugins"
    with FileLock(cache / "opensearch.lock"):
        if not plugins.exists():
            print(f"Installing OpenSearch {VERSION} into {prefix}", file=sys.stderr)
            shutil.rmtree(prefix, ignore_errors=True)
            (_install_by_micromamba if shutil.which("micromamba") else _install_by_rattler)(prefix)
            plugins.mkdir()  # The server needs it. Made last, it also marks a whole install.
    return prefix


def _install_by_micromamba(prefix: Path) -> None:
    command = ["micromamba", "create", "--yes", "--quiet", "--prefix", str(prefix)]
    channel = ["--override-channels", "--channel", "conda-forge"]
    if subprocess.run([*command, *channel, f"opensearch={VERSION}"], stdout=sys.stderr).returncode:
        raise StartError("micromamba could not install OpenSearch: see its message above")


def _install_by_rattler(prefix: Path) -> None:
    import rattler

    async def solve_and_install() -> None:
        machine = rattler.VirtualPackage.detect()
        wanted = [f"opensearch =={VERSION}"]
        packages = await rattler.solve(["conda-forge"], wanted, virtual_packages=machine)
        await rattler.install(packages, prefix, show_progress=False)

    asyncio.run(solve_and_install())


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return int(listener.getsockname()[1])


@dataclass
class Node:
    """One server process. It can be killed and started again, with the data that it had."""

    folder: Path
    port: int
    java_options: str
    settings: dict[str, Any]
    process: subprocess.Popen[bytes] | None = field(default=None, init=False)

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.port}"

    def start(self) -> None:
        prefix = install()
        home = prefix / "libexec/opensearch"
        self._configure(home / "config")
        environment = {
            "PATH": os.environ["PATH"],
            "OPENSEARCH_JAVA_HOME": str(prefix / "lib/jvm"),
            "OPENSEARCH_JAVA_OPTS": self.java_options,
            "OPENSEARCH_PATH_CONF": str(self.folder / "config"),
            "OPENSEARCH_TMPDIR": str(self.folder / "tmp"),
        }
        account: dict[str, Any] = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
        with (self.folder / "output.log").open("wb") as log:
            self.process = subprocess.Popen(
                [home / "bin/opensearch"],
                cwd=home,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                **(account if AS_ROOT else {}),
            )

    def _configure(self, defaults: Path) -> None:
        config = self.folder / "config"
        shutil.copytree(defaults, config, dirs_exist_ok=True)
        # The collector's log would be written into the install, which nodes share.
        options = (defaults / "jvm.options").read_text().splitlines(keepends=True)
        (config / "jvm.options").write_text("".join(o for o in options if "-Xlog" not in o))
        settings = {
            "network.host": HOST,
            "http.port": self.port,
            "path.data": str(self.folder / "data"),
            "path.logs": str(self.folder / "logs"),
            "cluster.routing.allocation.disk.threshold_enabled": False,
            **self.settings,
        }
        (config / "opensearch.yml").write_text(json.dumps(settings))  # JSON is YAML too.
        for name in ("config", "data", "logs", "tmp"):
            (self.folder / name).mkdir(exist_ok=True)
        if AS_ROOT:
            for path in (self.folder, *self.folder.iterdir(), *config.iterdir()):
                os.chown(path, NOBODY, NOBODY)

    def wait(self, nodes: int) -> None:
        """Return once this node belongs to a cluster of that many."""
        deadline = time.monotonic() + START_SECONDS
        while self.process and self.process.poll() is None and time.monotonic() < deadline:
            if self._cluster_size() == nodes:
                return
            time.sleep(0.5)
        output = (self.folder / "output.log").read_text(errors="replace").splitlines()
        said = [line for line in output if not line.startswith("\tat ")][-20:]
        raise StartError("\n".join(["OpenSearch did not start. It last said:", *said]))

    def _cluster_size(self) -> int:
        connection = http.client.HTTPConnection(HOST, self.port, timeout=60)
        try:
            connection.request("GET", "/_cluster/health")
            return int(json.load(connection.getresponse()).get("number_of_nodes", 0))
        except OSError:
            return 0
        finally:
            connection.close()

    def stop(self, how: signal.Signals = signal.SIGKILL) -> None:
        if self.process:
            self.process.send_signal(how)
            self.process.wait()


@contextmanager
def running(
    nodes: int = 1,
    port: int | None = None,
    heap: str = "1g",
    data: Path | None = None,
    brief: bool = False,
) -> Iterator[list[Node]]:
    """A cluster that is ready. The first node manages it and has `port`; the rest hold data.

    A `brief` one goes without Java's optimising compiler, which pays off only after minutes.
    """
    java_options = f"-Xms{heap} -Xmx{heap}" + (" -XX:TieredStopAtLevel=1" if brief else "")
    if port:
        _require_free(port)
    with ExitStack() as stack:
        folder = data or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="placer-")))
        if not data and AS_ROOT:
            folder.chmod(0o711)
        manager = free_port()
        started = []
        for number in range(nodes):
            settings = {
                "cluster.name": "placer",
                "node.name": f"node{number}",
                "transport.port": free_port() if number else manager,
                "discovery.seed_hosts": [f"{HOST}:{manager}"],
                "cluster.initial_cluster_manager_nodes": ["node0"],
                **({"node.roles": ["data"]} if number else {}),
            }
            http_port = port if port and not number else free_port()
            node = Node(folder.resolve() / f"node{number}", http_port, java_options, settings)
            node.start()
            stack.callback(node.stop, signal.SIGTERM if data else signal.SIGKILL)
            started.append(node)
        for node in started:
            node.wait(nodes)
        yield started


def _require_free(port: int) -> None:
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        raise StartError(f"cannot listen on port {port}: choose another with --port") from error


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--port", type=int, default=9200)
    parser.add_argument("--nodes", type=int, default=1, choices=range(1, 6))
    parser.add_argument("--heap", default="1g", help="Java heap of each node (default: 1g)")
    parser.add_argument("--data", type=Path, help="keep the indexes in this folder")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt), running(**vars(parser.parse_args())) as nodes:
            print(nodes[0].url, flush=True)
            assert nodes[0].process
            sys.exit(f"OpenSearch stopped with status {nodes[0].process.wait()}")
    except StartError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
