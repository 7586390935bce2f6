import csv
import re
import shutil
from datetime import datetime, timedelta

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.review.support import pins

pytestmark = pytest.mark.browser

PORTO = {"lat": 41.15, "lon": -8.61, "place": "Porto, Portugal", "probability": 0.2}


def placed(name, day, radius_km, **more):
    return {
        "id": name,
        "taken": datetime(2019, 6, day, 12),
        "status": "placed",
        "lat": 38.71,
        "lon": -9.14,
        "place": "Lisbon, Portugal",
        "radius_km": radius_km,
        "p_1km": 0.4,
        "evidence": [{"term": "tram", "source": "tag"}],
        "alternatives": [PORTO],
        "write": radius_km <= 25,
        "held": None if radius_km <= 25 else "wide",
    } | more


TRIP = [
    placed("sure", 1, 0.5, albums=["Town"]),
    placed("fair", 2, 12.0, albums=["Town"]),
    {"id": "blank", "taken": datetime(2019, 6, 2, 9), "status": "unknown"},
    {"id": "gps", "taken": datetime(2019, 6, 2, 8), "status": "known", "lat": 38.8, "lon": -9.4},
    placed("vague", 2, 300.0, albums=["Coast"], title="Évora at last"),
]


@pytest.fixture(scope="module")
def trip(write_rows, tmp_path_factory):
    return write_rows(tmp_path_factory.mktemp("trip") / "review.html", TRIP)


def listed(page):
    return page.locator(".row b").all_text_contents()


def by_id(rows):
    return {row["id"]: row for row in rows}


def test_the_most_doubtful_pin_to_be_written_comes_first_and_each_has_its_evidence(user, trip):
    page = user.open(trip)
    days = ["Sun, 2 Jun 2019", "Sat, 1 Jun 2019"]
    assert listed(page) == [days[0], "fair", "Évora at last", "blank", "gps", days[1], "sure"]
    expect(page.locator("[aria-selected=true] small")).to_have_text("“tram” · 2 Jun 2019 · Town")
    user.press("j")
    expect(page.locator("#detail")).to_contain_text(
        re.compile("within 300 km.*tramtag.*40%.*Porto")
    )
    expect(page.locator("path.radius")).to_be_visible()
    expect(page.locator(".town", has_text=re.compile("^Lisbon$"))).to_be_visible()
    assert page.evaluate(
        """[...document.querySelectorAll("#map canvas")].some((tile) =>
             tile.getContext("2d").getImageData(0, 0, 256, 256).data.some(Boolean))"""
    )
    page.select_option("#grouping", "album")
    assert listed(page)[:5] == ["Town", "fair", "sure", "Coast", "Évora at last"]
    page.fill("#query", "evora")
    assert listed(page) == ["Coast", "Évora at last"]
    page.fill("#query", "no such word")
    expect(page.locator("#detail")).to_have_text("No photo matches")
    user.press("Enter", *"armjn1", "Shift+J")
    assert user.decisions() == {}


def test_decisions_by_keyboard_survive_a_reload_and_can_be_undone(user, trip):
    page = user.open(trip)
    user.press("1", "r", "a")  # A photo with no place cannot be accepted.
    user.press("j", "r", "m")  # Nor does one with its own position take a decision.
    user.press("n", "a")
    assert user.decisions() == {"vague": "rejected", "fair": "moved", "sure": "accepted"}
    user.press("u")
    page.reload()
    user.ready()
    rows = by_id(user.exported())
    assert [row["decision"] for row in rows.values()] == ["", "moved", "", "", "rejected"]
    moved = rows["fair"]
    assert (moved["lat"], moved["place"], moved["p_1km"]) == ("41.15", "Porto, Portugal", "")
    assert moved["radius_km"] == "100"  # A chosen alternative stays an estimate.
    expect(page.locator("#progress-text")).to_contain_text("2 of 3 reviewed")


def test_a_group_decision_spares_those_already_made(user, trip):
    page = user.open(trip)
    user.press("j", "r")
    page.get_by_role("option", name="Sun, 2 Jun").click()
    page.click("#move")
    page.keyboard.type("sintra, port")
    user.take_match()
    rows = by_id(user.exported())
    assert [row["decision"] for row in rows.values()] == ["", "moved", "moved", "", "rejected"]
    assert (rows["blank"]["status"], rows["blank"]["place"]) == ("placed", "Sintra, Portugal")
    assert float(rows["blank"]["lon"]) == pytest.approx(-9.38, abs=0.02)
    user.press("Home", "Shift+A")
    assert user.decisions() == {"vague": "rejected", "fair": "moved", "blank": "moved"}
    user.press("Home", "c")
    assert user.decisions() == {}
    page.click("#undo")
    assert len(user.decisions()) == 3


def test_a_double_click_or_a_held_key_decides_once(user, trip):
    page = user.open(trip)
    page.get_by_role("option", name="Sun, 2 Jun").click()
    page.dblclick("#accept")
    assert user.decisions() == {"fair": "accepted", "vague": "accepted"}
    user.press("u", "j")
    for _ in range(3):
        page.keyboard.down("r")
    assert user.decisions() == {"fair": "rejected"}


def test_moving_a_day_to_one_of_its_places_loses_no_exactness(user, write_rows, tmp_path):
    rows = [placed("wide", 1, 97.0), placed("town", 1, 6.0), placed("far", 1, 50.0, **PORTO)]
    rows.append(placed("tower", 1, 1.2, lon=-9.216, place="Belém, Portugal"))
    page = user.open(write_rows(tmp_path / "review.html", rows))
    user.press("Home")
    page.locator(".choice", has_text="Lisbon").click()
    moved = [(row["lon"], row["radius_km"]) for row in user.exported()]
    assert moved == [("-9.14", "6")] * 3 + [("-9.216", "1.2")]


def test_moving_by_click_arrows_coordinates_and_drag(user, trip):
    page = user.open(trip)
    user.press("m", *"tokyo", "Escape")
    expect(page.locator(".pin")).to_be_in_viewport()
    assert user.decisions() == {}
    user.press("m", "ArrowUp", "Enter")
    page.click("#move")
    page.click("#map", position={"x": 500, "y": 600})
    user.press("m")
    page.keyboard.type("-33.8568, 151.2153")
    user.press("Enter")
    pin = page.locator(".pin").bounding_box()
    page.mouse.move(x := pin["x"] + pin["width"] / 2, y := pin["y"] + pin["height"] / 2)
    page.mouse.down()
    page.mouse.move(x - 80, y, steps=4)
    page.mouse.up()
    rows = by_id(user.exported())
    lat, lon = ({name: float(row[axis]) for name, row in rows.items()} for axis in ("lat", "lon"))
    assert (lat["vague"] < 38, lon["vague"] > -9) == (True, True)
    assert float(rows["vague"]["radius_km"]) > 1  # The map showed all of Portugal.
    assert lat["fair"] > 38.72
    assert lon["fair"] == pytest.approx(-9.14, abs=0.002)
    assert (lat["blank"], lon["blank"]) == (-33.8568, 151.2153)
    assert lon["sure"] < -9.16
    assert rows["sure"]["decision"] == "moved"


def test_towns_are_found_offline_by_their_other_names(user, trip):
    page = user.open(trip)
    user.press("m")
    for typed, found in {
        "Lisboa": "Lisbon",
        "munchen": "Munich",
        "Paris, TX": "Paris, Texas",
        "Zermatt": "Zermatt",
        "Roma": "Rome, ",
        "51.45° N, 2.59° W": "51.4500, -2.5900",
        "33°51'36\"S 151°12'E": "-33.8600, 151.2000",
    }.items():
        page.fill("#town", typed)
        expect(page.locator(".match.current")).to_contain_text(found)


def test_a_decision_stays_with_its_picture_in_a_new_page(user, write_rows, tmp_path):
    rows = [placed(name, 1, 9.0 - n, file=tmp_path / f"{name}.jpg") for n, name in enumerate("abc")]
    rows += [placed("no picture", 1, 2.0), placed("twin", 1, 1.0), placed("twin", 1, 1.0)]
    html = write_rows(tmp_path / "review.html", rows)
    user.open(html)
    user.press(*"aa11a")
    assert [row["decision"] for row in user.exported()][-2:] == ["accepted", ""]
    user.open(shutil.copy(html, tmp_path / "other.html"))
    assert user.decisions() == {}
    changed = [row | {"lat": 10.0} for row in rows[1:4]]
    user.open(write_rows(html, [placed("new", 1, 99.0), *changed, rows[0]]))
    assert user.decisions() == {"a": "accepted", "b": "accepted", "c": "moved"}
    assert by_id(user.exported())["b"]["lat"] == "38.71"  # What was accepted, not the new estimate.
    user.open(write_rows(html, [rows[0] | {"fingerprint": "v1-another"}]))
    assert user.decisions() == {}


def test_every_decision_carries_its_pictures_fingerprint(user, write_rows, tmp_path):
    estimate = {"status": "placed", "lat": 1.0, "lon": 2.0, "radius_km": 5.0}
    rows = [{"id": name, "fingerprint": f"v1-{name}", **estimate} for name in "ab"]
    user.open(write_rows(tmp_path / "page.html", rows))
    user.press("m", "ArrowUp", "Enter")
    exported = [(row["fingerprint"], row["decision"]) for row in user.exported()]
    assert exported == [("v1-a", "moved"), ("v1-b", "")]


def test_two_tabs_keep_each_others_decisions(user, trip):
    second = user.context.new_page()
    second.goto(trip.as_uri())
    second.wait_for_selector("body:not([aria-busy])")
    user.open(trip)
    second.keyboard.press("r")
    expect(user.page.locator("#progress-text")).to_contain_text("1 of 3")
    user.press("j", "a")
    assert user.decisions() == {"fair": "rejected", "vague": "accepted"}


def test_a_full_browser_store_is_reported_and_loses_nothing(user, trip):
    page = user.open(trip)
    page.evaluate(
        """for (let size = 2 ** 22, n = 0; size >= 1; n++)
             try { localStorage[n] = "x".repeat(size) } catch { size /= 2 }"""
    )
    user.press("a")
    expect(page.get_by_role("alert")).to_contain_text("Download them before you close")
    assert user.decisions() == {"fair": "accepted"}


def test_nothing_leaves_the_machine_until_streets_are_on(user, trip):
    def switch(name):
        with page.expect_event("load"):
            page.select_option("#streets", name)
        user.ready()

    def policy_refuses_tiles():
        return page.evaluate(
            """new Promise((answer) => {
                 addEventListener("securitypolicyviolation", () => answer(true));
                 const image = new Image();
                 image.onerror = () => setTimeout(answer, 500, false);
                 image.src = TILE_SERVERS.OpenStreetMap + "/0/0/0.png";
               })"""
        )

    page = user.open(trip)
    user.press("a", "w", "+")
    assert policy_refuses_tiles()
    assert user.requests == []

    switch("OpenStreetMap")
    expect(page.locator("#toast")).to_contain_text("OpenStreetMap sent no map")
    assert not policy_refuses_tiles()
    assert user.requests
    for url in user.requests:
        assert re.fullmatch(r"https://tile\.openstreetmap\.org/\d+/\d+/\d+\.png", url)

    switch("")
    user.requests.clear()
    expect(page.locator("[aria-selected=true] b")).to_have_text("Évora at last")
    user.press("u")
    assert policy_refuses_tiles()
    assert (user.decisions(), user.requests) == ({}, [])


@pytest.mark.parametrize(
    "text", ["</script><img src=x onerror=alert(1)><!-- $data", '=HYPERLINK("x","a,b")\n-1']
)
def test_text_stays_text_in_the_page_and_the_export(user, write_rows, tmp_path, text):
    words = dict.fromkeys(["title", "caption", "place"], text) | {"tags": [text], "albums": [text]}
    words |= {"evidence": [{"term": text, "source": text}], "alternatives": [PORTO | words]}
    rows = [placed(text, 1, 2.5, **words), {"id": "-1", "status": "unknown", "write": False}]
    page = user.open(write_rows(tmp_path / "review.html", rows))
    page.select_option("#grouping", "album")
    assert listed(page)[:2] == [text, text]
    assert page.locator("#detail").text_content().count(text) == 10
    with write_rows(tmp_path / "placed.csv", rows).open(encoding="utf-8-sig", newline="") as file:
        undecided = dict.fromkeys(["decision", "decided", "in_group"], "")
        assert user.exported() == [row | undecided for row in csv.DictReader(file)]
    page.click("#move")
    assert page.locator("#mover-title b").text_content() == text
    user.press("Escape", "1")
    assert page.locator("#toast").text_content() == f"Moved: {text} → {text}"
    assert page.locator("img").count() == 0
    moved = user.exported()[0]
    assert moved["id"] == moved["place"] == (f"'{text}" if text[0] == "=" else text)


@pytest.mark.parametrize(("lat", "lon", "km"), [(-16.8, 179.9, 900), (80, 15, 3000), (0, 0, 19000)])
def test_a_wide_circle_holds_its_centre_anywhere(user, trip, lat, lon, km):
    from shapely import Point, Polygon

    from placer.core.geo.distance import haversine_km

    page = user.open(trip)
    outline = page.evaluate("([lat, lon, km]) => circleAround({lat, lon}, km)", [lat, lon, km])
    assert Polygon(outline).contains(Point(lat, lon))
    lats, lons = zip(*(point for point in outline if abs(point[0]) < 90), strict=True)
    assert haversine_km(lat, lon, lats, lons) == pytest.approx(km)


def test_a_phone_needs_no_sideways_scrolling(user, trip):
    user.page.set_viewport_size({"width": 340, "height": 640})
    page = user.open(trip)
    expect(page.locator("#accept")).to_be_in_viewport(ratio=1)
    page.click("#accept")
    assert page.evaluate("document.documentElement.scrollWidth") == 340
    assert user.decisions() == {"fair": "accepted"}


def test_no_photos_give_an_empty_page(user, write_rows, tmp_path):
    page = user.open(write_rows(tmp_path / "review.html", []))
    expect(page.locator("#detail")).to_have_text("No photos")
    assert user.exported() == []


def test_50000_photos_need_few_elements_and_a_small_file(user, write_rows, tmp_path):
    Image.new("RGB", (64, 48), "red").save(picture := tmp_path / "a #1?.jpg")
    rows = [
        placed(str(n), 1, n / 100, file=picture, fingerprint=f"v1-{n}")
        | {"lat": n % 140 - 70.123456, "lon": n * 7 % 359 - 179.123456}
        | {"taken": datetime(2000, 1, 1) + timedelta(days=n // 25), "albums": ["All"]}
        for n in range(50_000)
    ]
    html = write_rows(tmp_path / "review.html", rows)
    assert html.stat().st_size < 15_000_000
    page = user.open(html)
    expect(page.locator(".row img").first).to_have_js_property("naturalWidth", 64)
    user.press("r", "End", "r", "w")
    expect(page.locator("[aria-selected=true]")).to_be_in_viewport()
    page.wait_for_function("() => document.querySelectorAll('.dot').length > 50")
    assert page.locator("*").count() < 2000
    page.select_option("#grouping", "album")
    page.get_by_role("option", name="50,000 photos").click()
    user.press("a")
    page.reload()
    user.ready()
    decisions = user.decisions()
    assert len(decisions) == 50_000
    assert list(decisions.values()).count("rejected") == 2


def test_a_library_is_placed_reviewed_and_applied(user, cli, tmp_path):
    (library := tmp_path / "library").mkdir()
    towns = {"=accept": "Reykjavik", "-move": "Nairobi", "reject é": "Kathmandu"}
    for name, town in towns.items():
        exif = Image.Exif()
        exif[0x010E] = f"Morning in {town}"
        Image.new("RGB", (64, 48)).save(library / f"{name}.jpg", exif=exif)
    html = tmp_path / "review.html"
    assert cli("place", "--input", library, "--output", html, "--always")[0] == 0

    page = user.open(html)
    for name, keys in {"=accept": "a", "reject é": "r", "-move": "m"}.items():
        page.fill("#query", name)
        user.press("Enter", keys)
    page.keyboard.type("-33.8568, -70.6")
    user.press("Enter")
    decisions = shutil.copy(user.download(), tmp_path / "decisions.csv")
    assert user.requests == []

    code, _, messages = cli("apply", decisions, "--write")
    assert code == 0, messages
    sidecars = sorted(library.glob("*.xmp"))
    assert [file.name for file in sidecars] == ["-move.jpg.xmp", "=accept.jpg.xmp"]
    moved, accepted = (pins(library)[file.stem] for file in sidecars)
    assert moved == pytest.approx((-33.8568, -70.6), abs=1e-5)
    assert accepted == pytest.approx((64.14, -21.9), abs=0.2)

    # Another path has another browser store, so this page knows only what placer has stored.
    assert cli("place", "--input", library, "--output", tmp_path / "again.html")[0] == 0
    page = user.open(tmp_path / "again.html")
    expect(page.locator("#show-due")).to_have_text("0 will be written")
    for name, (state, key) in {"-move": ("Moved", "m"), "=accept": ("Accepted", "r")}.items():
        page.fill("#query", name)
        expect(page.locator(".row.photo")).to_contain_text(re.compile(f"{state}.*In the file"))
        user.press("Enter", key)
        if key == "m":
            page.keyboard.type("10, 20")
            user.take_match()
    expect(page.locator("#show-due")).to_have_text("1 will be written, 1 removed")
    assert cli("apply", shutil.copy(user.download(), decisions), "--write")[0] == 0
    assert pins(library) == {"-move.jpg": (10, 20)}
