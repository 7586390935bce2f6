"""`placer review`: a second start beside the first, and how the page responds in Chromium.

python -m tools.benchmarks.review_start PICTURES
"""

import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import ProxyHandler, build_opener

import typer
from playwright.sync_api import sync_playwright

from placer.reviewing.cache import Cache
from tools.benchmarks.timing import PLACER, Timing, print_times

KEY_PRESSES = 10
_NEXT_FRAME = "new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)))"


@contextmanager
def started(pictures: Path, timings: dict[str, Timing], name: str) -> Iterator[str]:
    """Gives the page's address. A start lasts until all that the page loads has arrived."""
    begun = time.perf_counter()
    command = [*PLACER, "review", str(pictures), "--no-browser"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            lines = (line for line in process.stderr or () if line.startswith("Review at "))
            if not (address := next(lines, "").removeprefix("Review at ").strip()):
                raise SystemExit(f"{' '.join(command)} failed")
            for path in ("", "map", "changes"):
                with build_opener(ProxyHandler({})).open(address + path) as answer:
                    answer.read()
            seconds = time.perf_counter() - begun
            yield address
        finally:
            process.kill()
        timings[name] = Timing(seconds, os.wait4(process.pid, 0)[2].ru_maxrss / 2**10)


def print_responses(address: str) -> None:
    chromium = os.environ.get("PLACER_TEST_BROWSER") or shutil.which("chromium")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.set_default_timeout(0)

        def seconds(action: Callable[[], object], until: str = "body:not([aria-busy])") -> float:
            begun = time.perf_counter()
            action()
            page.wait_for_selector(until, state="attached")
            page.evaluate(_NEXT_FRAME)
            return time.perf_counter() - begun

        def median(key: str, until: str = "body") -> float:
            presses = (seconds(lambda: page.keyboard.press(key), until) for _ in range(KEY_PRESSES))
            return statistics.median(presses)

        responses = {
            "opens in": seconds(lambda: page.goto(address)),
            "shows the next photo in": median("j"),
            "has a decision saved in": median("a", "#saving:has-text('Saved')"),
            "has the neighbours placed again in": seconds(lambda: None, "#saving:text-is('Saved')"),
            "finds a word in": seconds(lambda: page.fill("#query", "harbour")),
        }
    for what, taken in responses.items():
        print(f"The page {what} {taken:.2f} s")


def main(pictures: Path) -> None:
    cache = Cache([pictures.resolve()]).folder
    timings: dict[str, Timing] = {}
    with TemporaryDirectory() as state:
        os.environ["PLACER_STATE"] = state
        shutil.rmtree(cache, ignore_errors=True)
        with started(pictures, timings, "First start"):
            pass
        with started(pictures, timings, "placer review, second start") as address:
            print_responses(address)
        shutil.rmtree(cache, ignore_errors=True)
    print_times(timings, "First start")


if __name__ == "__main__":
    typer.run(main)
