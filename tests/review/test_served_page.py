"""The page of `placer review`, in Chromium."""

import re
import tomllib
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

import placer
from placer.applying.store import store_path
from tests.pictures.deciding import decisions_on
from tests.pictures.library import edit
from tests.review.support import BERLIN, GATE, pins, reviewing, shot

pytestmark = [pytest.mark.browser, pytest.mark.slow]

TYPE_AND_ENTER_AT_ONCE = """(field, text) => {
  field.value = text;
  field.dispatchEvent(new Event("input"));
  field.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true }));
}"""


@contextmanager
def opened(user, library):
    with reviewing(library) as client:
        yield user.open(str(client.base_url))
        user.page.goto("about:blank")
    assert user.requests == []


def saved(page):
    expect(page.locator("#saving")).to_have_text("Saved")


def decide(user, name, action):
    user.tile(name).click()
    user.page.click(f"#{action}")


def move(user, name, typed):
    decide(user, name, "move")
    user.page.keyboard.type(typed)
    user.take_match()


def write(page):
    page.click("#write")
    page.click("#confirm-write")
    expect(page.locator("#writing-title")).to_contain_text("Wrote to")
    page.click("#writing .close")


def stored(page, *paths):
    saved(page)
    return decisions_on(*paths)


def at(position, degrees=0.1):
    return pytest.approx(position, abs=degrees)


def test_writing_is_summed_up_first_and_undoing_names_the_files_that_it_left(user, library):
    shot(library / "wide.jpg", "01-05 12:00", "United States")
    shot(library / "blank.jpg", "03-05 12:00")
    shot(library / "Spring/tower.jpg", "05-05 12:00", "Eiffel Tower", "France")
    shot(library / "Summer/gate.jpg", "07-05 12:00", *GATE)
    with opened(user, library) as page:
        page.get_by_role("button", name="2 will be written").click()
        expect(page.locator(".row b")).to_have_text(["Sun, 5 May 2019", "Fri, 5 Jul 2019"])
        expect(page.locator(".tile img")).to_have_js_property("naturalWidth", 48)
        page.select_option("#show", "all")
        move(user, "blank", "Lisboa")
        decide(user, "wide", "reject")
        page.fill("#query", "lisbon")
        assert user.titles() == ["blank.jpg"]
        for title in "Checking the files|Write to", "Write to 3 photos":
            page.click("#write")
            expect(page.locator("#writing-title")).to_contain_text(re.compile(title))
            user.press("Escape")
            expect(page.locator("#writing")).to_be_hidden()
        page.click("#write")
        expect(page.locator(".places li")).to_have_text(
            [
                re.compile("Berlin, Germany: 1 photo, from the keyword B"),
                re.compile("Paris, France: 1 photo, from the keyword Eiffel Tower"),
                "Lisbon, Portugal: 1 photo, moved by you",
            ]
        )
        assert not re.search("table|column|row", page.locator("#writing").text_content())
        assert pins(library) == {}
        page.click("[name=names]")
        page.click("#confirm-write")
        expect(page.locator(".tile")).to_have_attribute("title", re.compile("Moved.*In the file"))
        assert "Paris" in (library / "Spring/tower.jpg.xmp").read_text().partition(":City")[2]
        edit(library / "Spring/tower.jpg.xmp", "-Rating=5")
        page.click("#take-back")
        expect(page.locator(".places li")).to_have_text([re.compile(r"tower\.jpg\.xmp: edited")])
        page.click("#writing .close")
        user.shows("blank", "Moved.*Will be written")
    assert pins(library).keys() == {"tower.jpg"}


def test_decisions_outlast_new_photos_a_changed_radius_and_a_moved_folder(user, library):
    shot(library / "a/01/no.jpg", "01-05 12:00", *GATE)
    shot(library / "a/03/yes.jpg", "03-05 12:00", "Iceland")
    shot(library / "a/05/other.jpg", "05-05 12:00", *GATE)
    with opened(user, library) as page:
        user.tile("no").click()
        radius = page.locator(".spot").text_content()
        decide(user, "no", "reject")
        decide(user, "other", "reject")
        decide(user, "yes", "accept")
        write(page)
    (library / "a").rename(library / "b")
    shot(library / "b/01/no.jpg", "01-05 12:00", "Berlin Victory Column")
    shot(library / "b/05/other.jpg", "05-05 12:00", "Eiffel Tower")
    shot(library / "b/07/new.jpg", "07-05 12:00", "Belem Tower")
    with opened(user, library) as page:
        user.shows("no", "Rejected")
        user.shows("yes", "Accepted.*In the file")
        user.tile("other").click()
        expect(page.locator("#detail")).to_contain_text(
            re.compile("To review.*You rejected .*Berlin.*only if you accept it")
        )
        write(page)
        assert pins(library).keys() == {"yes.jpg", "new.jpg"}
        decide(user, "no", "clear")
        user.shows("no", "Will be written")
        assert page.locator(".spot").text_content() != radius


def test_any_pin_that_placer_wrote_can_be_removed_or_moved_again(user, library):
    shot(library / "changed.jpg", "01-05 12:00", *GATE)
    shot(library / "lost.jpg", "03-05 12:00", *GATE)
    shot(library / "accepted.jpg", "05-05 12:00", "Iceland")
    shot(library / "twice.jpg", "07-05 12:00")
    shot(library / "moved.jpg", "09-05 12:00")
    shot(library / "vague.jpg", "11-05 12:00", *GATE)
    user.page.set_viewport_size({"width": 1280, "height": 1000})
    with opened(user, library) as page:
        decide(user, "accepted", "accept")
        move(user, "twice", "10, 20")
        move(user, "moved", "10, 20")
        write(page)
        assert (len(pins(library)), pins(library)["changed.jpg"]) == (6, at(BERLIN))
    for name, words in {"changed": ["Eiffel Tower"], "lost": [], "vague": ["Norway"]}.items():
        edit(library / f"{name}.jpg", library / f"{name}.jpg.xmp", f"-Subject={''.join(words)}")
    with opened(user, library) as page:
        user.tile("changed").click()
        expect(page.locator("#detail")).to_contain_text(
            re.compile("Paris, France.*Will replace the pin.*In the file.*Berlin")
        )
        expect(page.locator(".in-file")).to_be_in_viewport()
        user.shows("lost", "No place.*Stale pin")
        user.shows("vague", "Norway.*Stale pin")
        for name in ("changed", "lost", "accepted", "moved"):
            decide(user, name, "reject")
        move(user, "twice", "11, 21")
        user.tile("vague").click()
        page.click(".keep-pin")
        expect(page.locator("#show-due")).to_have_text("2 will be written, 4 removed")
        write(page)
    assert pins(library) == {"twice.jpg": at((11, 21), 1e-5), "vague.jpg": at(BERLIN)}


def test_a_lent_pin_is_stale_once_its_lender_is_rejected_and_can_be_kept_or_removed(user, library):
    for name, minute in {"cake": 0, "next": 2, "last": 4}.items():
        shot(library / f"Party/{name}.jpg", f"06-01 12:0{minute}")
    with opened(user, library) as page:
        move(user, "cake", "41.15, -8.61")
        user.shows("last", "Will be written")
        write(page)
        decide(user, "cake", "reject")
        page.fill("#query", "")
        page.get_by_role("button", name="2 stale pins").click()
        assert user.titles() == ["next.jpg", "last.jpg"]
        page.set_viewport_size({"width": 400, "height": 700})
        assert page.locator("#progress-text").evaluate("it => it.scrollWidth <= it.clientWidth")
        write(page)
        assert pins(library).keys() == {"next.jpg", "last.jpg"}
        page.click("#write")
        page.click("#remove-stale")
        expect(page.locator(".places li")).to_have_text(["Position removed: 2 photos, as stale"])
        page.click("#confirm-write")
        expect(page.locator("#show-stale")).to_have_text("0 stale pins")
        assert pins(library) == {}
        page.click("#take-back")
        expect(page.locator("#writing-title")).to_contain_text("Restored")
        page.click("#writing .close")
        decide(user, "next", "accept")
        write(page)
        expect(page.locator("#show-stale")).to_have_text("0 stale pins")
    assert pins(library) == dict.fromkeys(["next.jpg", "last.jpg"], at((41.15, -8.61), 1e-3))


def test_albums_of_one_name_stay_apart_and_move_whole_even_with_no_store(user, library):
    def move_album(typed):
        page.fill("#query", "")
        page.get_by_role("option", name="Japan/Day 1").click()
        page.click("#move")
        page.keyboard.type(typed)
        user.take_match()

    own, other = (shot(library / f"Japan/Day 1/{n}.jpg", "01-05 12:00") for n in ("own", "other"))
    tent = shot(library / "Camping/Day 1/tent.jpg", "03-05 12:00")
    with opened(user, library) as page:
        page.select_option("#listing", "album")
        expect(page.locator(".row b")).to_have_text(["Japan/Day 1", "Camping/Day 1"])
        move(user, "own", "35, 135")
        move_album("36, 136")
        assert [each and each.lat for each in stored(page, own, other, tent)] == [35, 36, None]
        write(page)
    store_path().unlink()
    with opened(user, library) as page:
        page.select_option("#listing", "album")
        move_album("37, 137")
        page.click("#write")
        expect(page.locator(".replaced")).to_contain_text("replaces 2 pins")
        page.click("#confirm-write")
        expect(page.locator("#writing-title")).to_contain_text("Wrote to")
    assert pins(library) == {"own.jpg": (37, 137), "other.jpg": (37, 137)}


def test_typing_finds_what_place_finds(user, library):
    path = shot(library / "a.jpg", "01-05 12:00")
    names = ["Lisboa", "München", "Paris, TX", "Zermatt", "Roma", "Eiffel Tower"]
    wanted = dict(zip(names, placer.place(names)["lat", "lon"].rows(), strict=True))
    with opened(user, library) as page:
        for typed, position in (wanted | {"51.45° N, 2.59° W": (51.45, -2.59)}).items():
            move(user, "a", typed)
            assert stored(page, path)[0][4:6] == at(position, 1e-5), typed
        page.click("#move")
        page.keyboard.type("qqqzzz")
        expect(page.locator("#matches")).to_contain_text("names no known place")
        expect(page.locator("#matches")).to_contain_text("placer download")


def test_a_decision_places_the_neighbours_again_in_every_tab(user, library):
    shot(library / "named.jpg", "01-05 12:00", *GATE)
    shot(library / "next.jpg", "01-05 12:05")
    with opened(user, library) as page:
        second = user.context.new_page()
        second.goto(page.url)
        tiles = second.locator(".tile")
        expect(tiles.last).to_have_attribute("title", re.compile("Germany"))
        move(user, "named", "Lisboa")
        user.shows("next", "Portugal")
        expect(tiles.first).to_have_attribute("title", re.compile("Moved"))
        second.close()
        decide(user, "named", "reject")
        user.shows("next", "No place")


def test_what_placer_is_told_can_be_seen_changed_removed_and_undone(user, library):
    def fill_in(button, **fields):
        page.click(button)
        for field, value in fields.items():
            page.fill(f"[name={field}]", value)
        page.click("#confirm-stating")

    (library / "placer.toml").write_text("# Mine\n")
    shot(library / "gate.jpg", "01-05 12:00", *GATE)
    shot(library / "cake.jpg", "03-05 12:00", 'Oma "Lu"')
    shot(library / "cat.jpg", "05-05 12:00", "Sydney")
    with opened(user, library) as page:
        user.shows("cat", "Australia")
        fill_in(".tell.no-place")
        expect(page.locator("#detail")).to_contain_text("You said that “Sydney” is no place")
        user.shows("cat", "No place")
        user.tile("gate").click()
        fill_in(".tell.own-place", name='Oma "Lu"')
        expect(page.locator("#stating")).to_be_hidden()
        user.shows("cake", "Berlin")
        user.tile("gate").click()
        fill_in(".tell.home", to="soon")
        expect(page.locator("#stating-fault")).to_contain_text("to cannot be 'soon'")
        page.click("#cancel-stating")

        page.click("#tell")
        names = page.locator("#telling li b")
        expect(names).to_have_text(['Oma "Lu"', "Sydney"])
        fill_in("#telling .place .change", place="Kassle, Germany")
        expect(page.locator("#stating-fault")).to_contain_text("Kassel, Hesse")
        page.fill("[name=place]", "Kassel, Germany")
        page.click("#confirm-stating")
        page.click("#telling .not_places .remove")
        expect(names).to_have_text(['Oma "Lu"'])
        page.click("#untell")
        expect(names).to_have_text(['Oma "Lu"', "Sydney"])
        user.press("Escape")
        user.shows("cake", "Kassel")
    text = (library / "placer.toml").read_text()
    assert "# Mine" in text
    assert tomllib.loads(text) == {
        "not_places": ["Sydney"],
        "place": [{"name": 'Oma "Lu"', "place": "Kassel, Germany"}],
    }


def test_the_move_box_keeps_an_area_wide_and_shows_a_guess_before_it_takes_it(user, library):
    area, slip = library / "area.jpg", library / "slip.jpg"
    shot(area, "01-05 12:00")
    shot(slip, "03-05 12:00")
    with opened(user, library) as page:
        decide(user, "area", "move")
        page.keyboard.type("Scotland")
        expect(page.locator(".match.current")).to_contain_text("state · within 158 km")
        page.keyboard.press("Enter")
        decide(user, "slip", "move")
        page.locator("#town").evaluate(TYPE_AND_ENTER_AT_ONCE, "Kassle, Germany")
        expect(page.locator(".match.current")).to_contain_text(
            re.compile("Kassel.*another spelling")
        )
        page.keyboard.press("Enter")
        user.shows("slip", "Moved.*Kassel")
        assert [round(each.radius_km) for each in stored(page, area, slip)] == [158, 3]


def test_text_stays_text_and_an_unsaved_decision_does_not_pass_for_saved(user, library):
    text = "<img src=x onerror=alert(1)>"
    shot(library / text / f"{text}.jpg", "01-05 12:00", *GATE, text.replace("<", "&lt;"))
    with opened(user, library) as page:
        assert page.locator("#detail").text_content().count(text) == 5
        assert page.locator("img[src=x]").count() == 0
        store_path().mkdir()
        page.click("#reject")
        expect(page.locator("#warning")).to_contain_text("Your last decision was not saved")
        expect(page.locator(".outcome")).to_contain_text("Will be written")
        expect(page.locator("#saving")).to_have_text("Not saved")
