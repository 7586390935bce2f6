"""Runs rivals in turn, each in a new process, and compares their medians."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from tempfile import TemporaryFile

Command = Sequence[object]

PLACER = (sys.executable, "-m", "placer")
RIVAL = (sys.executable, "-m", "tools.benchmarks.rivals")
REPORT = "seconds per unit:"  # A command that prints this has timed its own work.
COLUMNS = ("placer", "Figure", "Peak MiB", "Peer", "Its figure", "Ratio")


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_mib: float


def timed(command: Command) -> Timing:
    """A child's peak memory includes this process's, so keep this one small."""
    with TemporaryFile() as output:
        started = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(max(0, output.tell() - 4000))
        ending = output.read().decode(errors="replace")
    if process.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{ending}")
    if REPORT in ending:
        seconds = float(ending.rpartition(REPORT)[2].split()[0])
    return Timing(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def alternate(commands: Mapping[str, Command], rounds: int) -> dict[str, Timing]:
    """The median time and the highest peak of each."""
    runs = [{name: timed(command) for name, command in commands.items()} for _ in range(rounds)]
    return {
        name: Timing(
            statistics.median(run[name].seconds for run in runs),
            max(run[name].peak_mib for run in runs),
        )
        for name in commands
    }


def run_module(name: str, *arguments: object) -> None:
    """Run a module of this package in its own process, and print what it prints."""
    command = [sys.executable, "-m", f"tools.benchmarks.{name}", *map(str, arguments)]
    ended = subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8")
    print(ended.stdout, end="")
    if ended.returncode:
        sys.exit(f"{' '.join(command)} failed")


def print_times(timings: Mapping[str, Timing], peer: str) -> None:
    """Print a row of COLUMNS for each but the peer."""
    _print_rows(timings, peer, lambda seconds: seconds, "{:,.2f} s", "time")


def print_rates(timings: Mapping[str, Timing], peer: str) -> None:
    """The same for timings of one unit of work each."""
    _print_rows(timings, peer, lambda seconds: 1 / seconds, "{:,.0f} /s", "rate")


def _print_rows(
    timings: Mapping[str, Timing], peer: str, value: Callable[[float], float], form: str, kind: str
) -> None:
    theirs = value(timings[peer].seconds)
    for name, timing in timings.items():
        if name != peer:
            ours, peak = value(timing.seconds), f"{timing.peak_mib:,.0f}"
            ratio = f"{ours / theirs:,.2f}× the {kind}"
            cells = name, form.format(ours), peak, peer, form.format(theirs), ratio
            print("|", " | ".join(cells), "|", flush=True)
