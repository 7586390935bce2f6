"""Twice round the whole loop, in each browser, against the real command and ExifTool."""

import warnings

import pytest

from tests.browser_fixtures import program
from tests.pictures.library import tree
from tests.review.support import BERLIN, HAMBURG, pins, review_process, shot
from tests.server.support import wait_until

pytestmark = [pytest.mark.browser, pytest.mark.slow]

# What a person reads of each photo: its row's label, its position, and the one in its file.
READ_THE_PAGE = """[...document.querySelectorAll(".row.photo")].map((row) => {
  row.click();
  const text = (within, selector) => within.querySelector(selector)?.textContent;
  const spot = (selector) => text(document, selector)?.split(" · ").at(-1).split(", ").map(Number);
  return [text(row, "b"), text(row, ".effect"), spot(".spot"), spot(".in-file-spot")];
})"""


class Chromium:
    def __init__(self, user):
        self.open, self.click, self.value = user.open, user.page.click, user.page.evaluate
        self._page = user.page
        user.page.set_viewport_size({"width": 1280, "height": 1200})

    def enter(self, selector, text):
        self._page.fill(selector, text)
        self._page.press(selector, "Enter")


class Firefox:
    def __init__(self, driver):
        self._driver = driver
        driver.set_window_rect(width=1280, height=1300)

    def open(self, url):
        self._driver.navigate(url)
        wait_until(lambda: self.value("!document.body.hasAttribute('aria-busy')"))

    def click(self, selector):
        self._driver.find_element("css selector", selector).click()

    def enter(self, selector, text):
        self._driver.find_element("css selector", selector).send_keys(f"{text}\ue007")

    def value(self, expression):
        return self._driver.execute_script(f"return {expression}")


@pytest.fixture
def firefox(tmp_path, monkeypatch):
    binary = program("firefox-esr", "PLACER_TEST_FIREFOX")
    monkeypatch.setenv("MOZ_HEADLESS_HEIGHT", "1400")
    with warnings.catch_warnings(action="ignore"):  # Mozilla's tools leave files to the collector.
        from marionette_driver.marionette import Marionette

        log = str(tmp_path / "firefox.log")
        driver = Marionette(bin=binary, port=0, headless=True, gecko_log=log, startup_timeout=300)
        try:
            driver.start_session()
            yield Firefox(driver)
        finally:
            driver.instance.close(clean=True)
            driver.cleanup()


@pytest.fixture
def chromium(user):
    return Chromium(user)


class Person:
    def __init__(self, browser, library):
        self._browser, self._library = browser, library

    def decide(self, name, action, typed=None):
        rows = "[...document.querySelectorAll('.row')]"
        row = self._browser.value(f"{rows}.find((row) => row.textContent.includes('{name}')).id")
        self._browser.click(f"#{row}")
        self._browser.click(f"#{action}")
        if typed:
            self._browser.enter("#town", typed)
            wait_until(lambda: self._browser.value("document.getElementById('mover').hidden"))
        self._await("#saving", "Saved")

    def promise(self):
        """The pins that the page says will be there. What it says is there now must be."""
        wait_until(lambda: self._text("#saving") == "Saved")
        now, later = {}, {}
        for name, effect, spot, in_file in self._browser.value(READ_THE_PAGE):
            now[name] = in_file
            is_written = effect in ("Will be written", "Will be replaced")
            later[name] = spot if is_written else in_file if "In the file" in str(effect) else None
        assert pins(self._library) == near(now)
        return later

    def write(self):
        promised = self.promise()
        self._in_dialog("Write to", "#confirm-write", "Wrote to")
        assert pins(self._library) == near(promised)
        assert pins(self._library) == near(self.promise())
        assert self._text("#show-due") == "0 will be written"
        return pins(self._library)

    def undo(self):
        self._in_dialog("Nothing to write", "#take-back", "Restored")

    def _in_dialog(self, question, button, answer):
        self._browser.click("#write")
        self._await("#writing-title", question)
        self._browser.click(button)
        self._await("#writing-title", answer)
        self._browser.click("#writing .close")

    def _text(self, selector):
        return self._browser.value(f"document.querySelector('{selector}').textContent")

    def _await(self, selector, start):
        wait_until(lambda: self._text(selector).startswith(start))


def near(spots, degrees=1e-4):
    return {name: pytest.approx(tuple(spot), abs=degrees) for name, spot in spots.items() if spot}


@pytest.mark.parametrize("name", ["chromium", "firefox"])
def test_two_rounds_leave_just_what_the_page_promised(request, name, library):
    browser = request.getfixturevalue(name)
    person = Person(browser, library)
    shot(library / "gate.jpg", "01-05 12:00", "Berlin")
    shot(library / "wrong.jpg", "03-05 12:00", "Lisbon")
    shot(library / "blank.jpg", "05-05 12:00")
    shot(library / "wide.jpg", "07-05 12:00", "Iceland")
    with review_process(library) as address:
        browser.open(address)
        person.decide("wrong.jpg", "reject")
        person.decide("blank.jpg", "move", "41.15, -8.61")
        person.decide("wide.jpg", "accept")
        first = person.write()
        iceland = first["wide.jpg"]
        assert first == near(
            {"gate.jpg": BERLIN, "blank.jpg": (41.15, -8.61), "wide.jpg": iceland}, 0.1
        )
        person.decide("gate.jpg", "reject")  # The server is killed as soon as this is confirmed.

    shot(library / "port.jpg", "09-05 12:00", "Hamburg")
    shot(library / "tram.jpg", "03-05 12:10", "Lisbon", "Portugal")
    before = tree(library)
    with review_process(library) as address:
        browser.open(address)
        person.decide("blank.jpg", "move", "Zermatt")
        person.decide("tram.jpg", "reject")
        promised = person.promise()
        expected = {"blank.jpg": (46.02, 7.75), "wide.jpg": iceland, "port.jpg": HAMBURG}
        assert person.write() == near(expected, 0.1)
        person.undo()
        assert tree(library) == before
        assert person.promise() == promised
