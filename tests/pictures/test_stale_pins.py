"""Pins that placer wrote, and that later results no longer support."""

import shlex
import shutil

import polars as pl
import pytest

import placer
from placer.api.summary import Summary
from placer.applying.apply import apply
from placer.applying.settings import Applying
from placer.applying.undo import undo
from placer.readers.pictures.xmp import read_xmp
from tests.pictures.library import photo, results, tree
from tests.review.support import shot

UNKNOWN = {"status": "unknown", "lat": None, "lon": None, "radius_km": None}
REMOVING = Applying(remove_stale=True)


def has_pin(path):
    return bool(read_xmp(path.with_name(f"{path.name}.xmp").read_bytes()).position)


@pytest.mark.parametrize(
    ("row", "is_stale"),
    [
        (UNKNOWN, True),
        ({"status": "unknown"}, True),
        ({"lat": 41.15, "held": "suggested"}, True),
        ({"radius_km": 300.0}, True),
        ({"radius_km": 8.0, "held": "suggested"}, False),
        ({"lat": None}, False),
        ({"status": "known"}, False),
        ({"status": "lost"}, False),
        (UNKNOWN | {"decision": "cleared"}, False),
        (UNKNOWN | {"fingerprint": "another"}, False),
    ],
)
def test_a_stale_pin_is_counted_and_removed_only_on_request(tmp_path, row, is_stale):
    apply(results(path := photo(tmp_path / "a.jpg")), write=True)
    assert apply(results((path, row)), write=True).stale == [path] * is_stale
    assert has_pin(path)
    assert apply(results((path, row)), write=True, settings=REMOVING).stale == []
    assert has_pin(path) != is_stale


def test_no_pin_of_the_users_is_stale(tmp_path):
    rows = [(photo(tmp_path / f"{kind}.jpg"), {"decision": kind}) for kind in ("accepted", "moved")]
    apply(results(*rows, photo(tmp_path / "corrected.jpg")), write=True)
    sidecar = tmp_path / "corrected.jpg.xmp"
    sidecar.write_text(sidecar.read_text().replace("38,41.", "38,45."))
    # Copies have no stored decisions, so only their marks speak for them.
    copies = shutil.copytree(tmp_path, tmp_path / "copies").glob("*.jpg")
    before, table = tree(tmp_path), results(*((path, UNKNOWN) for path in copies))
    assert apply(table).stale == []
    apply(table, write=True, settings=REMOVING)
    assert tree(tmp_path) == before


@pytest.mark.parametrize("embed", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_removed_pin_returns_with_its_evidence_or_by_undo(tmp_path, embed):
    path, settings = photo(tmp_path / "a.jpg"), Applying(embed=embed, remove_stale=True)
    apply(results(path), write=True, settings=settings)
    before = tree(tmp_path)
    removed = apply(results((path, UNKNOWN)), write=True, settings=settings)
    assert removed.changes["action", "reason"].rows() == [("withdraw", "as stale")]
    assert apply(results(path), settings=settings).changes["lat"].to_list() == [38.6916]
    undo()
    assert tree(tmp_path) == before


def test_both_commands_tell_of_the_pin_whose_lender_was_rejected(tmp_path, cli):
    library, table = tmp_path / "Pictures", tmp_path / "placed.csv"
    shot(library / "lender.jpg", "01-05 12:00", "Brandenburg Gate", "Berlin")
    borrower = shot(library / "next.jpg", "01-05 12:01")
    # Two others, since a photo that loses its only neighbour gets a new radius.
    shot(library / "other.jpg", "05-05 12:00", "Eiffel Tower", "Paris")
    shot(library / "third.jpg", "09-05 12:00", "Colosseum", "Rome")
    apply(placed := placer.place(library), write=True)
    apply(placed[:1].with_columns(decision=pl.lit("rejected")), write=True)
    said = cli("place", "--input", library, "--output", table)[2]
    assert "would write 0; 0 wait for review\nIn the files already: 2\nStale: 1 pin " in said
    assert f"`placer apply {table} --remove-stale`" in said
    assert "Stale: 1 pin " in cli("apply", table, "--write")[2]
    assert has_pin(borrower)
    assert "Stale" not in cli("apply", table, "--write", "--remove-stale")[2]
    assert not has_pin(borrower)


@pytest.mark.parametrize(
    ("radius_km", "p_25km", "is_stale"),
    [(5, 0.85, True), (5, 0.92, False), (5, None, False), (60, 0.5, False)],
)
def test_a_narrow_pin_is_stale_once_its_town_is_in_doubt(tmp_path, radius_km, p_25km, is_stale):
    path, wide = photo(tmp_path / "a.jpg"), placer.Applying(max_radius_km=100)
    assert placer.apply(results((path, {"radius_km": radius_km})), write=True, settings=wide).run
    doubted = {"radius_km": radius_km, "p_25km": p_25km, "held": "suggested"}
    assert placer.apply(results((path, doubted))).stale == [path] * is_stale


def test_apply_says_what_a_wider_limit_would_add(tmp_path):
    rows = [(photo(tmp_path / f"{km}.jpg"), {"radius_km": km}) for km in (5.0, 60.0, 400.0)]
    for limit, notes in (25, ["With --max-radius-km 100, 1 more would be sure enough."]), (100, []):
        tally = placer.Tally()
        placer.apply(results(*rows), settings=placer.Applying(max_radius_km=limit), tally=tally)
        assert tally.notes == notes


UNSURE = {"radius_km": 12.0, "p_25km": 0.86, "p_100km": 0.96, "p_1000km": 0.99}


@pytest.mark.parametrize(
    ("limit", "written", "later", "is_stale"),
    [
        (100, UNSURE, UNSURE, False),
        (100, UNSURE, UNSURE | {"radius_km": 13.0, "p_100km": 0.93}, False),
        (100, UNSURE, UNSURE | {"radius_km": 13.0, "p_100km": 0.87}, True),
        (100, UNSURE, UNSURE | {"held": "contradicted"}, True),
        (1000, UNSURE | {"p_100km": 0.87}, UNSURE | {"p_100km": 0.87}, False),
    ],
)
def test_a_pin_written_under_a_wider_limit_is_stale_only_once_it_is_less_sure(
    tmp_path, limit, written, later, is_stale
):
    path = photo(tmp_path / "a.jpg")
    assert apply(results((path, written)), write=True, settings=Applying(max_radius_km=limit)).run
    assert apply(results((path, later))).stale == [path] * is_stale
    library = placer.Placer().read_library(tmp_path)
    rows = placer.Placer().place(library).with_columns(write=False, held=pl.lit("unsure"))
    (summary := Summary()).add(rows.update(results((path, later))), library.photos)
    assert summary.counts["stale"] == is_stale


def test_the_advice_of_place_is_a_command_that_works(tmp_path, cli):
    path, table = photo(tmp_path / "Pictures/a.jpg"), tmp_path / "my pins.csv"
    library = placer.Placer().read_library(path.parent)
    rows = placer.Placer().place(library).update(results((path, UNSURE | {"held": "unsure"})))
    rows.drop("evidence", "alternatives").write_csv(table)
    (summary := Summary()).add(rows, library.photos)
    assert "after --output placed.csv, `placer apply placed.csv --max" in summary.lines()[2]
    advice = summary.lines([tmp_path / "map.html", table])[2]
    assert advice.startswith("To write 1 more, each 90% sure of 100 km: `placer apply ")
    command = shlex.split(advice.split("`")[1])[1:]
    assert "Would write 1 file" in cli(*command)[2]
    cli(*command, "--write")
    (summary := Summary()).add(rows, placer.Placer().read_library(path.parent).photos)
    assert "To write" not in " ".join(summary.lines())
