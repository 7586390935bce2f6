"""Runs rivals in turn, each in a new process, and compares their medians."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from tempfile import TemporaryFile

Command = Sequence[object]

PLACER = (sys.executable, "-m", "placer")
RIVAL = (sys.executable, "-m", "tools.benchmarks.rivals")
REPORT = "seconds per unit:"  # A command that prints this has timed its own work.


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


def print_times(timings: Mapping[str, Timing], peer: str) -> None:
    for name, timing in timings.items():
        ratio = timing.seconds / timings[peer].seconds
        _print(
            name,
            f"{timing.seconds:,.2f} s",
            timing,
            "" if name == peer else f"{ratio:.2f}× the time",
        )


def print_rates(timings: Mapping[str, Timing], peer: str) -> None:
    for name, timing in timings.items():
        ratio = timings[peer].seconds / timing.seconds
        _print(
            name,
            f"{1 / timing.seconds:,.0f} /s",
            timing,
            "" if name == peer else f"{ratio:.2f}× the rate",
        )


def _print(name: str, figure: str, timing: Timing, ratio: str) -> None:
    print(f"{name:<28}{figure:>14}{timing.peak_mib:>9,.0f} MiB   {ratio}", flush=True)
