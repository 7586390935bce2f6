import csv
import io
import os
import shutil

import polars as pl
import pytest
from playwright.sync_api import sync_playwright

from placer.schemas import PHOTOS, RESULTS, conform
from placer.writers.formats import open_writer


@pytest.fixture(scope="module")
def browser():
    chromium = os.environ.get("PLACER_TEST_BROWSER") or shutil.which("chromium")
    if not chromium:
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop("no browser: put chromium on PATH, or name one in PLACER_TEST_BROWSER")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="session")
def write_rows():
    """Writes rows that mix the fields of RESULTS and PHOTOS. `file` is a picture's Path."""

    def write(target, rows):
        files = [row.get("file") for row in rows]
        frame = pl.DataFrame(rows, schema={**PHOTOS, **RESULTS})
        uris = pl.Series("path", [file and file.as_uri() for file in files], pl.String)
        paths = pl.Series("path", [file and str(file) for file in files], pl.String)
        results = conform(frame.with_columns(uris), RESULTS)
        photos = conform(frame.with_columns(paths), PHOTOS)
        with open_writer(target) as writer:
            for start in range(0, len(rows), size := max(2, len(rows) // 3)):
                writer.write(results.slice(start, size), photos.slice(start, size))
        return target

    return write


class Reviewer:
    """A person at the page. The network is off, and each attempt to use it is noted."""

    def __init__(self, context):
        self.context, self.requests, self.errors = context, [], []
        context.route(lambda url: not url.startswith("file:"), self._refuse)
        context.on("weberror", lambda problem: self.errors.append(problem.error))
        self.page = context.new_page()

    def _refuse(self, route):
        self.requests.append(route.request.url)
        route.abort()

    def open(self, html):
        self.page.goto(html.as_uri())
        return self.ready()

    def ready(self):
        self.page.wait_for_selector("body:not([aria-busy])", timeout=120_000)
        return self.page

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def download(self):
        with self.page.expect_download() as started:
            self.page.click("#download")
        return started.value.path()

    def exported(self):
        text = self.download().read_bytes().decode("utf-8-sig")
        return list(csv.DictReader(io.StringIO(text, newline="")))

    def decisions(self):
        return {row["id"]: row["decision"] for row in self.exported() if row["decision"]}


@pytest.fixture
def user(browser):
    with browser.new_context(offline=True, viewport={"width": 1280, "height": 800}) as context:
        reviewer = Reviewer(context)
        yield reviewer
        assert reviewer.errors == []
