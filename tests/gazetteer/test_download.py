"""`placer download`, from a loopback server. No test names the real site."""

import json
import signal
import subprocess
import sys
import threading
from collections import Counter
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import placer
from placer.cli.download import suggest_download
from placer.gazetteer import fetching, open_gazetteer
from placer.gazetteer.downloads import downloads_folder
from tests.gazetteer.support import dump_line, named, zipped_dump

SWISS = zipped_dump("CH", dump_line(90_000_001, "Quillrock Falls", 46.59, 7.91))
NEWER = zipped_dump("CH", dump_line(90_000_002, "Wrenmoor Falls", 46.80, 8.20))
IRISH = zipped_dump("IE", dump_line(90_000_003, "Quill Head", 52.1, -9.9, "T.CAPE", "IE"))
WORLD = zipped_dump("allCountries", dump_line(90_000_001, "Quillrock Falls", 46.59, 7.91))


class Mirror(BaseHTTPRequestHandler):
    """Serves `files`. Each request first takes one of `faults`: a status, "cut" or "stall"."""

    def do_GET(self):
        site = self.server
        site.asked.append(self.path)
        body = site.files.get(self.path.removeprefix("/dump/"))
        fault = site.faults.pop(0) if site.faults else 404 if body is None else None
        if isinstance(fault, int):
            self.send_error(fault)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(body[: len(body) // 2] if fault else body)
        if fault == "stall":
            site.stalled.set()
            site.closing.wait()

    def log_message(self, *_):
        pass


@pytest.fixture
def site(monkeypatch, tmp_path):
    monkeypatch.setenv("PLACER_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(fetching, "FIRST_WAIT_SECONDS", 0)
    with ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/dump"
        server.files = {"CH.zip": SWISS, "IE.zip": IRISH, "allCountries.zip": WORLD}
        server.faults, server.asked = [], []
        server.stalled, server.closing = threading.Event(), threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.closing.set()
        server.shutdown()


@pytest.fixture
def unbuilt(monkeypatch):
    """Leaves out the build, which takes seconds, where a test is about the files alone."""
    monkeypatch.setattr("placer.api.downloading.open_built", lambda *_: None)


@pytest.fixture
def swiss(site):
    """An earlier download."""
    downloads_folder().mkdir()
    (downloads_folder() / "CH.zip").write_bytes(SWISS)
    site.files["CH.zip"] = NEWER


def stored():
    return {
        path.name: path.is_file() and path.read_bytes() for path in downloads_folder().iterdir()
    }


@pytest.mark.slow
def test_a_download_is_used_shown_recorded_and_removed(cli, site, tmp_path):
    code, out, _ = cli("download", "ch", "--from", site.url)
    assert (code, site.asked, stored()) == (0, ["/dump/CH.zip"], {"CH.zip": SWISS})
    assert "CC BY" in out
    (build,) = tmp_path.glob("cache/places-*")

    guess = placer.place("Quillrock Falls", always=True)
    assert guess.select("lat", "lon").row(0) == (46.59, 7.91)
    assert list(tmp_path.glob("cache/places-*")) == [build]
    assert cli("info")[1].startswith("downloads: CH of 20")
    assert json.loads(cli("info", "--json")[1])["downloads"][0]["bytes"] == len(SWISS)
    (tmp_path / "test.csv").write_text("id,user,tags,lat,lon\n1,ann,Quillrock Falls,46.59,7.91\n")
    report = placer.evaluate(tmp_path / "test.csv", runs={"best": placer.Best()}).to_dict()
    assert report["runs"]["best"]["settings"]["downloads"] == ["CH.zip"]
    assert "downloaded CH.zip" in report["inputs"]

    assert cli("download", "--remove")[0] == 0
    assert (stored(), build.exists(), cli("info")[1]) == ({}, False, "downloads: none\n")
    assert site.asked == ["/dump/CH.zip"]


@pytest.mark.slow
@pytest.mark.data
def test_the_real_dump_of_britain(site, data):
    site.files["GB.zip"], site.faults = (data / "places" / "GB.zip").read_bytes(), ["cut"]
    placer.download("GB", source=site.url)
    gazetteer = open_gazetteer()
    hill = named(gazetteer, "Wild Boar Fell")[0]
    assert hill["id"].startswith("geonames:")
    assert (hill["lat"], hill["lon"]) == pytest.approx((54.38, -2.37), abs=0.03)
    assert sum(place["lat"] > 51 for place in named(gazetteer, "Stonehenge")) == 1


@pytest.mark.parametrize("faults", [["cut"], [503, 429, "cut"]])
def test_a_passing_fault_is_tried_again(site, unbuilt, faults):
    site.faults = [*faults]
    placer.download("CH", source=site.url)
    assert (len(site.asked), stored()) == (len(faults) + 1, {"CH.zip": SWISS})


@pytest.mark.parametrize(
    ("fault", "attempts", "cause"),
    [("cut", 4, "broke off"), (503, 4, "answered 503"), (404, 1, "answered 404")],
)
def test_a_lasting_fault_changes_nothing_and_shows_no_password(
    cli, site, swiss, fault, attempts, cause
):
    site.faults = [fault] * 9
    code, _, message = cli("download", "CH", "--from", site.url.replace("//", "//ann:secret@"))
    assert (code, len(site.asked), stored()) == (1, attempts, {"CH.zip": SWISS})
    assert cause in message
    assert "secret" not in message


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (IRISH[:-30], "damaged or cut short"),
        (IRISH.replace(b"Quill", b"Quilt"), "checksum"),
        (b"<html>Log in to this network</html>", "damaged or cut short"),
        (b"", "damaged or cut short"),
        (SWISS, "holds no GeoNames dump IE.txt"),
        (zipped_dump("IE", "IE\tA41\tBallyboughal\t\t\t\t\t\t\t53.5\t-6.2\t4\n"), "postal codes"),
    ],
    ids=["cut", "changed", "page", "empty", "other country", "postal codes"],
)
def test_one_bad_archive_keeps_all_new_ones_out(site, swiss, content, cause):
    site.files["IE.zip"] = content
    with pytest.raises(placer.PlacerError, match=cause):
        placer.download(["CH", "IE"], source=site.url)
    assert stored() == {"CH.zip": SWISS}


def test_an_oversized_file_is_refused(site, monkeypatch):
    monkeypatch.setattr(fetching, "MAX_BYTES", 100)
    with pytest.raises(placer.PlacerError, match="over the limit"):
        placer.download("CH", source=site.url)
    assert stored() == {}


@pytest.mark.slow
def test_a_dump_that_cannot_be_built_is_not_kept(site, swiss):
    site.files["CH.zip"] = zipped_dump("CH", dump_line(1, "Off the Earth", 99, 7))
    with pytest.raises(placer.PlacerError, match="holds no place"):
        placer.download("CH", source=site.url)
    assert stored() == {"CH.zip": SWISS}


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_kill_keeps_the_old_dump_and_the_next_run_tidies_up(site, swiss, unbuilt, stop):
    site.faults = ["stall"]
    command = [sys.executable, "-m", "placer", "download", "CH", "--from", site.url]
    with subprocess.Popen(command) as process:
        has_stalled = site.stalled.wait(120)
        process.send_signal(stop)
    assert has_stalled
    assert placer.downloads()["dump"].to_list() == ["CH"]
    assert stored()["CH.zip"] == SWISS
    assert (len(stored()) == 1) == (stop == signal.SIGTERM)
    placer.download("CH", source=site.url)
    assert stored() == {"CH.zip": NEWER}


def test_countries_add_up_and_the_world_replaces_them(site, swiss, unbuilt):
    assert placer.download("IE", source=site.url)["dump"].to_list() == ["CH", "IE"]
    assert placer.remove_downloads("ch")["dump"].to_list() == ["IE"]
    placer.download(source=site.url)
    assert stored() == {"allCountries.zip": WORLD}
    with pytest.raises(placer.PlacerError, match="whole world is downloaded already"):
        placer.download("IE", source=site.url)


def test_a_folder_serves_as_a_mirror(cli, site, unbuilt, tmp_path):
    (tmp_path / "IE.zip").write_bytes(IRISH)
    assert cli("download", "IE", "--from", tmp_path)[0] == 0
    code, _, message = cli("download", "CH", "--from", tmp_path)
    assert (code, stored()) == (1, {"IE.zip": IRISH})
    assert "there is no" in message


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["UK"], "GB for the United Kingdom"),
        (["../CH"], "no country code"),
        (["--remove"], "leave"),
    ],
)
def test_a_wrong_command_asks_the_server_nothing(cli, site, arguments, message):
    code, _, said = cli("download", *arguments, "--from", site.url)
    assert (code, site.asked) == (2, [])
    assert message in said


def test_removing_what_is_not_there_removes_nothing(swiss):
    with pytest.raises(placer.PlacerError, match=r"IE\.zip is not among the downloads"):
        placer.remove_downloads(["CH", "IE"])
    assert stored() == {"CH.zip": SWISS}


def test_a_run_with_many_unknowns_mentions_the_command(cli, tmp_path):
    (tmp_path / "photos.csv").write_text("id,tags\n" + "".join(f"{n},cat\n" for n in range(30)))
    assert "placer download" in cli("place", "--input", tmp_path / "photos.csv")[2]


def notes(method, **statuses):
    tally = placer.Tally()
    suggest_download(Counter(statuses), method, tally)
    return tally.notes


def test_the_command_is_not_mentioned_where_it_would_add_little():
    assert not notes(placer.Best(), unknown=3)
    assert not notes(placer.Best(), unknown=30, placed=1000)
    assert not notes(placer.Best(gazetteer="GB.zip"), unknown=30)
    assert not notes(placer.Hauff(), unknown=30)


def test_the_command_is_not_mentioned_after_a_download(swiss):
    assert not notes(placer.Best(), unknown=30)
