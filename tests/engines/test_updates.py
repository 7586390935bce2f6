"""Adding, replacing and removing photos gives what a full build gives, on both engines."""

import random
from contextlib import closing
from datetime import datetime
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import placer
from placer.contract import QUADTREE
from placer.engines.locations import open_engine, stored
from placer.indexing import source
from tests.corpora import SPOTS, WORDS, photo_table
from tests.engines.elastic.support import ask
from tests.engines.test_life import owners, photos, stored_anywhere

TERMS = pl.Series([*WORDS, *(first + second for first in WORDS for second in WORDS)])


def random_photo(chance, number):
    """Some cannot be learnt from, and some are alike to the batch filter."""
    (lat, lon), words = chance.choice(SPOTS[:4]), lambda: chance.sample(WORDS, chance.randrange(3))
    return {
        "id": str(number),
        "user": chance.choice(["ann", "bob", "cyd", "dan", "eve", None]),
        "taken": datetime(2020, 1, 1, 9, chance.randrange(60)),
        "lat": chance.choice([lat, lat, lat + chance.random(), None]),
        "lon": lon,
        "accuracy": chance.choice([None, 16, 16, 12, 3]),
        "tags": chance.choice([WORDS[:1], words()]),
        "title": " ".join(words()),
        "caption": " ".join(words()),
        "albums": [" ".join(words())],
        "is_video": chance.random() < 0.2,
    }


def contents(location):
    """The manifest, and all that a method can ask of the terms."""
    with closing(open_engine(location)) as engine:
        counts = engine.counts(TERMS, QUADTREE)
        tables = [
            engine.terms(TERMS).sort("term"),
            engine.regions(QUADTREE),
            engine.counts(TERMS, "grid100").sort(pl.all()),
            engine.photo_counts(counts.drop("count")).select("term", "photo", "id").sort(pl.all()),
        ]
        footprints = [each.tolist() for each in engine.footprints(TERMS)]
        return engine.manifest, [table.rows() for table in tables], footprints


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_any_updates_give_a_full_builds_answers(location, tmp_path, monkeypatch, seed):
    monkeypatch.setattr(source, "_PHOTOS_A_PART", 7)
    monkeypatch.setattr(source, "_BYTES_A_BATCH", 1000)
    chance = random.Random(seed)
    settings = placer.IndexSettings(
        split=8, grids=(100,), min_accuracy=13, batch_filter=bool(seed), title_terms=bool(seed)
    )
    held = {str(number): random_photo(chance, number) for number in range(120)}
    placer.index(photo_table(list(held.values())), location, settings=settings)
    for adds, removes in chance.sample([(25, 0), (0, 15), (25, 15), (1, 1)], 4):
        new = [random_photo(chance, number) for number in chance.sample(range(200), adds)]
        gone = [str(number) for number in chance.sample(range(200), removes)]
        placer.index(photo_table(new) if new else None, location, add=True, remove=gone)
        for photo in new:
            held.pop(photo["id"], None)
            held[photo["id"]] = photo
        rows = [photo for photo in held.values() if photo["id"] not in gone]
        held = {photo["id"]: photo for photo in rows}
        if not settings.batch_filter:  # It keeps the first of its kind. Else order plays no part.
            chance.shuffle(rows)
        placer.index(photo_table(rows), tmp_path, settings=settings)
        assert contents(location) == contents(tmp_path)
    asked = photo_table([random_photo(chance, n) | {"lat": None, "lon": None} for n in range(30)])
    for method in ("best", placer.Hauff(geo_filter=False)):
        found, full = (
            placer.place(asked, index=each, method=method, always=True).select("lat", "lon")
            for each in (location, tmp_path)
        )
        assert full["lat"].n_unique() > 1
        assert_frame_equal(found, full)


def test_the_command_adds_replaces_and_removes(location, cli, tmp_path):
    placer.index(photos(ann=2, bob=3), location, settings=placer.IndexSettings(split=2))
    photos(bob=1, cyd=2).write_csv(tmp_path / "new.csv")
    add = "index", tmp_path / "new.csv", "--index", location, "--add"
    code, _, messages = cli(*add, "--split", 2)
    assert (code, "replace 1 photo with" in messages) == (0, True)
    assert "Indexed 7 photos (+2);" in messages
    ids = [f"--remove={each}" for each in ("ann-photo-0", "ann-photo-1", "tpyo")]
    code, _, messages = cli("index", "--index", location, *ids)
    assert (code, "does not have (tpyo)" in messages, owners(location)) == (0, True, {"bob", "cyd"})
    before = placer.info(location)
    assert (before.manifest.settings["split"], before.previous.photos) == (2, 7)
    for mistake in ([*add, "--split=3"], [*add, "--grids=1"], [*add[:-1], *ids], ["index"]):
        assert cli(*mistake, "--index", location)[0] == 2
    assert placer.info(location) == before


def test_a_rows_number_never_replaces_a_photo(tmp_path):
    placer.index(photos(ann=3).drop("id"), tmp_path)
    with pytest.raises(placer.PlacerError, match="no id column"):
        placer.index(photos(bob=3).drop("id"), tmp_path, add=True)
    new, tally = photos(bob=2).with_columns(id=pl.Series([None, "new"])), placer.Tally()
    assert placer.index(new, tmp_path, add=True, tally=tally).photos == 4
    assert tally.skipped == {"photo with no id": 1}


def test_an_update_needs_an_index_and_leaves_a_photo(tmp_path):
    with pytest.raises(placer.PlacerError, match="no index in"):
        placer.index(photos(ann=3), tmp_path, add=True)
    placer.index(photos(ann=3), tmp_path)
    with pytest.raises(placer.PlacerError, match="placer delete"):
        placer.index(None, tmp_path, erase="ann")


@pytest.mark.parametrize("moment", ["Read", "Cutting"])
def test_of_two_updates_at_once_neither_is_lost_in_silence(location, moment):
    placer.index(photos(ann=3), location)

    def add_meanwhile(message):
        if message.startswith(moment):
            placer.index(photos(bob=3), location, add=True)

    with pytest.raises(placer.PlacerError, match="changed during this update"):
        placer.index(photos(cyd=3), location, add=True, tally=placer.Tally(add_meanwhile))
    assert owners(location) == {"ann", "bob"}


def test_an_update_keeps_the_shards_and_who_may_read(location):
    placer.index(photos(ann=3), location, cluster=placer.Cluster(shards=2, replicas=0), shared=True)
    placer.index(photos(bob=3), location, add=True)
    if isinstance(location, Path):
        assert all(path.stat().st_mode & 0o004 for path in [location, *location.rglob("*")])
    else:
        (index,) = ask("GET", f"{location}-photos/_settings").values()
        layout = index["settings"]["index"]
        assert (layout["number_of_shards"], "auto_expand_replicas" in layout) == ("2", False)


def test_a_changed_byte_in_the_source_is_not_built_on(tmp_path):
    placer.index(photos(ann=3), tmp_path)
    (file,) = tmp_path.glob("*/source/part")
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    file.write_bytes(content)
    with pytest.raises(placer.PlacerError, match="photos are damaged"):
        placer.index(photos(bob=3), tmp_path, add=True)


def test_an_update_that_changes_nothing_keeps_both_generations(location, cli, tmp_path):
    first = placer.index(photos(ann=2, bob=3, cyd=1), location, erase="cyd")
    placer.index(photos(dan=2), location, add=True)
    tables = {
        "again": photos(dan=2, ann=1).reverse(),
        "empty": photos(dan=2).clear(),
        "erased": photos(cyd=2),
        "unusable": photos(eve=1).with_columns(accuracy=1),
    }
    for name, table in tables.items():
        table.write_csv(tmp_path / f"{name}.csv")
    runs = [(0, tmp_path / f"{name}.csv", "--add") for name in tables]
    runs += [(1, "--erase=tpyo"), (0, "--erase=cyd"), (0, "--readmit=tpyo"), (0, "--remove=tpyo")]
    served = stored(location)
    for expected, *arguments in runs:
        code, _, messages = cli("index", *arguments, "--index", location)
        assert (code, "No photo changed" in messages) == (expected, True), arguments
        assert stored(location) == served
    assert placer.rollback(location) == first


@pytest.mark.parametrize("change", [{"caption": "elm"}, {"lon": 21.0}, {"user": "bob"}])
def test_an_update_of_one_value_is_a_change(tmp_path, change):
    placer.index(photos(ann=2, bob=1), tmp_path)
    new = photos(ann=1).with_columns(**{name: pl.lit(value) for name, value in change.items()})
    placer.index(new, tmp_path, add=True)
    assert placer.info(tmp_path).previous


def test_an_erasure_that_changes_no_photo_covers_the_previous_generation(location):
    placer.index(photos(ann=2, bob=3), location)
    placer.index(photos(bob=3), location)
    assert placer.index(None, location, erase="ann").erased_owners
    assert not stored_anywhere(location, "ann")
    placer.index(photos(ann=2), location, add=True, readmit="ann")
    placer.rollback(location)
    placer.index(None, location, erase="ann")
    assert not stored_anywhere(location, "ann")
    assert not placer.index(None, location, readmit="ann").erased_owners


def test_an_update_that_changes_no_photo_still_shares_or_drops_the_previous_generation(tmp_path):
    for _ in range(2):
        placer.index(photos(ann=3), tmp_path)
    placer.index(None, tmp_path, shared=True)
    assert all(path.stat().st_mode & 0o004 for path in [tmp_path, *tmp_path.rglob("*")])
    placer.index(None, tmp_path, cluster=placer.Cluster(keep_previous=False))
    assert placer.info(tmp_path).previous is None


def test_photos_whose_new_rows_have_no_usable_position_are_said_to_leave(tmp_path):
    placer.index(photos(ann=6), tmp_path)
    new = photos(ann=3, bob=1).with_columns(
        lat=pl.Series([None, 1.0, 2.0, None]), accuracy=pl.Series([16, 1, 16, 16])
    )
    assert placer.index(new, tmp_path, add=True, tally=(tally := placer.Tally())).photos == 4
    assert [note for note in tally.notes if "same id" in note] == [
        "New photos replace 1 photo with the same id",
        "Removed 2 photos from the index: the new rows with the same id have no usable position",
    ]
