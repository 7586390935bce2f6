"""What an owner does in an evening, in each browser, checked in the files by ExifTool."""

import re
import tomllib

import pytest
from playwright.sync_api import expect

from tests.browser_fixtures import Reviewer
from tests.review.browsers import Chromium, Person
from tests.review.support import GATE, HAMBURG, LISBON, pins, reviewing, shot
from tests.server.support import wait_until

pytestmark = [pytest.mark.browser, pytest.mark.slow]

EVORA, KASSEL = (38.57, -7.91), (51.31, 9.49)
DAY_TRIP = "input[aria-label='Mon, 3 Jun 2019']"


def at(position):
    return pytest.approx(position, abs=0.06)


@pytest.fixture
def week(library):
    """Gives the pins that a week in Lisbon should get, whose third day was spent in Évora."""
    wanted = {}
    for day in range(1, 8):
        for minute in "00", "20":
            path = shot(library / f"Lisbon/{day}-{minute}.jpg", f"06-0{day} 12:{minute}")
            wanted[path.name] = at(EVORA if day == 3 else LISBON)
    return wanted


def test_an_album_is_confirmed_a_day_is_split_and_a_home_is_corrected(each_browser, library, week):
    browser, person = each_browser, Person(each_browser, library)
    for time in "09:00", "09:10", "09:20", "15:30", "15:40":
        shot(library / f"Sailing/{time[:2]}{time[3:]}.jpg", f"08-10 {time}")
    shot(library / "cake.jpg", "11-05 12:00")
    (library / "placer.toml").write_text('[[home]]\nplace = "Bonn, Germany"\nfrom = "2019-10"\n')
    with reviewing(library) as client:
        browser.open(str(client.base_url))
        assert person.text("#question h2") == "Lisbon, Portugal: all of it?"
        assert "7 days, 14 photos" in person.text("#question")
        for action in DAY_TRIP, "#answer", "#move":  # Typing and Enter make it five actions.
            browser.click(action)
        person.move_to("Évora, Portugal")

        assert "Sailing" in person.text("#question")
        assert person.text(".cell:nth-child(4) .run") == "6 h later"
        browser.click(".cell:nth-child(4) .run")
        for typed in "Hamburg", "Cuxhaven":  # The morning is selected once the rest is moved.
            browser.click("#move")
            person.move_to(typed)

        browser.click("#tell")
        person.wait_for("#telling .home b", "Bonn")
        browser.click("#telling .home .change")
        browser.enter("[name=place]", "Kassel, Germany")
        person.wait_for("#telling .home b", "Kassel")
        wait_until(lambda: not browser.value("document.getElementById('stating').open"))
        browser.click("#telling .close")
        browser.fill("#query", "cake")
        person.wait_for("#detail h2", "Kassel")
        browser.click("#accept")
        person.in_dialog("Write to", "#confirm-write", "Wrote to")
    morning = dict.fromkeys(["0900.jpg", "0910.jpg", "0920.jpg"], at((53.87, 8.70)))
    afternoon = dict.fromkeys(["1530.jpg", "1540.jpg"], at(HAMBURG))
    assert pins(library) == week | morning | afternoon | {"cake.jpg": at(KASSEL)}
    (home,) = tomllib.loads((library / "placer.toml").read_text())["home"]
    assert home["place"] == "Kassel, Germany"


def test_the_album_takes_only_the_keyboard(user, library, week):
    with reviewing(library) as client:
        page = user.open(str(client.base_url))
        user.press("Shift+Digit3", "y", "m")
        page.keyboard.type("Evora, Portugal")
        user.take_match()
        expect(page.locator("#question")).to_contain_text("Every photo is settled")
        user.press("d")
        expect(page.locator("#writing-title")).to_have_text("Write to 14 photos?")
        user.press("Shift+Tab", "Enter")
        expect(page.locator("#writing-title")).to_have_text("Wrote to 14 photos")
    assert pins(library) == week


def test_the_album_takes_only_a_finger_at_800_px(browser, library, week):
    tablet = browser.new_context(viewport={"width": 800, "height": 1100}, has_touch=True)
    with tablet, reviewing(library) as client:
        page = (user := Reviewer(tablet)).open(str(client.base_url))
        for action in DAY_TRIP, "#answer", "#move":
            page.tap(action)
        page.fill("#town", "Evora, Portugal")
        for action in ".match.current:has-text('Évora')", "#write", "#confirm-write":
            page.tap(action)
        expect(page.locator("#writing-title")).to_have_text("Wrote to 14 photos")
        assert page.evaluate("document.documentElement.scrollWidth") == 800
    assert (pins(library), user.errors) == (week, [])


def test_a_day_that_was_left_out_never_gets_the_album_s_pin(user, library, week):
    for name, time in ("2-20", "02 23:58"), ("3-00", "03 00:01"), ("3-20", "03 00:02"):
        shot(library / f"Lisbon/{name}.jpg", f"06-{time}")
    with reviewing(library) as client:
        page = user.open(str(client.base_url))
        page.uncheck(DAY_TRIP)
        page.click("#answer")
        # The minutes before it make placer sure of Lisbon, which the page then rejects.
        expect(page.locator("#clear")).to_be_enabled(timeout=30_000)
        expect(page.locator("#question h2")).to_contain_text("Where were the selected")
        user.press("u")
        expect(page.locator("#answer")).to_contain_text("Yes, 12 photos")
        expect(page.locator("#show-due")).to_have_text("0 will be written", timeout=30_000)
        user.press("y", "n")
        expect(page.locator("#saving")).to_have_text("Saved", timeout=30_000)
        person = Person(Chromium(user), library)
        person.in_dialog("Write to 12", "#confirm-write", "Wrote to")
    assert pins(library) == {name: pin for name, pin in week.items() if name[0] != "3"}


def test_a_question_that_a_statement_overrules_is_asked_anew(user, library):
    shot(library / "cake.jpg", "11-05 12:00")
    (library / "placer.toml").write_text('[[home]]\nplace = "Bonn, Germany"\n')
    with reviewing(library) as client:
        page = user.open(str(client.base_url))
        expect(page.locator("#question h2")).to_contain_text("Bonn")
        page.click("#tell")
        page.click("#telling .home .change")
        Chromium(user).enter("[name=place]", "Kassel, Germany")
        expect(page.locator("#question h2")).to_contain_text("Kassel", timeout=30_000)


def test_a_city_that_was_taken_for_a_name_is_explained_and_given_back(user, library):
    for year in 2016, 2017, 2018:
        shot(library / f"gps{year}.jpg", "03-05 10:00", year=year, position=HAMBURG)
        shot(library / f"Barcelona/{year}.jpg", "03-05 18:00", year=year)
    shot(library / "Barcelona/trip.jpg", "09-01 12:00")
    with reviewing(library) as client:
        page = user.open(str(client.base_url))
        user.shows("trip", "No place")
        expect(page.locator("#detail")).to_contain_text("“Barcelona” is taken for no place")
        page.get_by_role("button", name="Change that").click()
        page.get_by_role("button", name="It is a place").click()
        page.click("#confirm-stating")
        expect(page.locator("#telling .place b")).to_have_text("Barcelona")
        expect(page.locator("#telling .concluded")).to_be_hidden()
        user.press("Escape")
        user.shows("trip", "Barcelona, ")


def test_a_likely_home_is_suggested_and_then_its_everyday_photos(user, library):
    for month in 1, 3, 5, 7:
        shot(library / f"gate{month}.jpg", f"0{month}-01 12:00", *GATE)
    for month in 2, 4, 6:
        shot(library / f"cake{month}.jpg", f"0{month}-15 12:00")
    with reviewing(library) as client:
        page = user.open(str(client.base_url))
        expect(page.locator("#question h2")).to_have_text(re.compile("Was .*Berlin.* your home"))
        user.press("y")
        page.click("#confirm-stating")
        page.get_by_role("option", name="At home in 2019").click()
        user.press("y")
        user.shows("cake4", "Accepted.*Berlin.*Will be written")


def test_the_one_file_page_asks_the_same_in_firefox(firefox, library, week, cli):
    file, person = library.with_name("review.html"), Person(firefox, library)
    assert cli("place", "--input", library, "--output", file)[0] == 0
    firefox.open(file.as_uri())
    assert person.text("#question h2") == "Lisbon, Portugal: all of it?"
    firefox.click("#answer")
    assert person.text("#show-due") == f"{len(week)} will be written"
