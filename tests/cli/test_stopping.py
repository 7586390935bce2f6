"""What a run leaves behind, and who can read it."""

import os
import signal
import subprocess
import sys
import time
import zipfile

import pytest

from placer.core.scratch import remove_abandoned, scratch_folder

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and permissions")


@pytest.fixture
def waiting(tmp_path):
    """A run that has unpacked an archive and begun its output, and now waits on a pipe."""
    scratch, out = tmp_path / "scratch", tmp_path / "out"
    scratch.mkdir()
    out.mkdir()
    with zipfile.ZipFile(tmp_path / "posts.zip", "w") as archive:
        archive.writestr("posts.csv", "time,text\n2020-01-01,private\n")
    os.mkfifo(tmp_path / "pipe")
    command = "place lisbon --posts posts.zip --posts pipe --output out/placed.csv"
    with subprocess.Popen(
        [sys.executable, "-m", "placer", *command.split()],
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(scratch)},
        stderr=subprocess.PIPE,
        preexec_fn=lambda: [
            signal.signal(n, signal.SIG_DFL) for n in (signal.SIGINT, signal.SIGHUP)
        ],
    ) as process:
        while not any(scratch.rglob("posts.csv")):
            assert process.poll() is None
            time.sleep(0.02)
        with (tmp_path / "pipe").open("wb") as pipe:
            pipe.write(bytes(1 << 20))  # More than a pipe holds, so the run has begun to read.
            yield process, scratch, out
        process.kill()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_ends_a_run_quietly_and_leaves_nothing(waiting, name):
    process, scratch, out = waiting
    process.send_signal(signal.Signals[name])
    assert process.communicate(timeout=60)[1].strip() == b""
    assert process.returncode == 128 + signal.Signals[name]
    assert [*scratch.iterdir(), *out.iterdir()] == []


@pytest.mark.slow
def test_the_next_run_removes_what_a_killed_one_left(waiting, cli, monkeypatch):
    process, scratch, out = waiting
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    cli("--version")
    assert any(scratch.rglob("posts.csv"))
    process.kill()
    process.wait()
    assert cli("place", "lisbon", "--output", out / "placed.csv")[0] == 0
    assert [*scratch.iterdir(), *out.iterdir()] == [out / "placed.csv"]


def test_ctrl_c_during_the_slow_imports_ends_the_run_quietly():
    program = (
        "import runpy, signal, sys\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "def stop(event, arguments):\n"
        "    if event == 'import' and arguments[0] in ('numpy', 'polars', 'typer'):\n"
        "        signal.raise_signal(signal.SIGINT)\n"
        "sys.addaudithook(stop)\n"
        "runpy.run_module('placer')"
    )
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, check=False)
    assert (ended.returncode, ended.stderr) == (130, b"")


def test_a_scratch_folder_is_private_and_stays_while_in_use(tmp_path):
    with scratch_folder(tmp_path) as folder:
        remove_abandoned(tmp_path)
        assert folder.stat().st_mode & 0o777 == 0o700
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    "work",
    [
        "try: stop()\n except KeyboardInterrupt: raise ImportError",
        "type('Lost', (), {'__del__': lambda _: stop()})()\n for _ in range(999): time.sleep(0.05)",
    ],
)
def test_an_interruption_that_a_library_hides_still_ends_the_run(work):
    program = (
        "import signal, time\nfrom placer.cli.signals import stopping_cleanly\n"
        f"stop = lambda: signal.raise_signal(signal.SIGTERM)\nwith stopping_cleanly():\n {work}"
    )
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, check=False)
    assert (ended.returncode, ended.stderr) == (143, b"")


def test_results_reports_and_parts_are_private(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = tmp_path / "photos.csv"
    table.write_text("id,user,lat,lon\n" + "".join(f"{n},u{n},1,2\n" for n in range(60)))
    usual = os.umask(0o022)
    try:
        cli("split", table, "--output", "out")
        cli("split", table, "--output", "out", "--suffix", "parquet")
        cli("place", "lisbon", "--output", "out/placed.csv")
        cli("evaluate", table, "--results", table, "--output", "out/report.json")
    finally:
        os.umask(usual)
    assert [path.stat().st_mode & 0o777 for path in (tmp_path / "out").iterdir()] == [0o600] * 8


@pytest.mark.parametrize("command", ["place", "explain", "place --input", "term --index x"])
def test_an_argument_that_is_not_utf8_is_refused(cli, command):
    code, _, message = cli(*command.split(), os.fsdecode(b"Z\xfcrich"))
    assert code == 2
    assert r"('Z\xfcrich') is not UTF-8" in message
