"""When a build is made, reused and removed."""

import os
import time

import polars as pl
import pytest

import placer
from placer.core import store
from placer.gazetteer import cache, open_gazetteer


@pytest.fixture
def builds(tmp_path, monkeypatch):
    """An empty cache, whose builds are tiny. Lists the paths of each build that is made."""
    made = []

    def build(folder, paths, tally):
        made.append(paths)
        for table in ("places", "names", "words", "towns", "areas"):
            store.save(folder / table, [pl.DataFrame({"key": [1]})])

    monkeypatch.setenv("PLACER_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("placer.gazetteer.build.build", build)
    return made


def stored(tmp_path):
    return sorted(tmp_path.glob("cache/*-*"))


def test_a_changed_table_is_built_again_in_place_of_the_old(builds, tmp_path):
    table = tmp_path / "own.csv"
    table.write_text("one")
    open_gazetteer([table])
    open_gazetteer([table])
    assert len(builds) == 1
    table.write_text("other")
    open_gazetteer([table])
    assert (len(builds), len(stored(tmp_path))) == (2, 1)


def test_a_damaged_build_is_made_again(builds, tmp_path):
    open_gazetteer()
    (stored(tmp_path)[0] / "names" / "key").write_bytes(b"")
    assert open_gazetteer().names["key"].tolist() == [1]


def test_another_releases_build_stays_until_it_is_long_unused(builds, tmp_path):
    used, unused, foreign = (
        tmp_path / "cache" / name
        for name in (f"gazetteer-{'a' * 16}", f"gazetteer-{'b' * 16}", "my-notes")
    )
    for folder in (used, unused, foreign):
        folder.mkdir(parents=True)
    long_ago = time.time() - (cache.UNUSED_DAYS + 1) * 86_400
    for folder in (unused, foreign):
        os.utime(folder, (long_ago, long_ago))
    open_gazetteer()
    assert (used.exists(), unused.exists(), foreign.exists()) == (True, False, True)


def test_builds_of_own_tables_do_not_pile_up(builds, tmp_path):
    open_gazetteer()
    (built_in,) = stored(tmp_path)
    for number in range(cache.MAX_OWN_BUILDS + 2):
        (tmp_path / f"{number}.csv").touch()
        open_gazetteer([tmp_path / f"{number}.csv"])
    assert built_in.exists()
    assert len(stored(tmp_path)) == cache.MAX_OWN_BUILDS + 1


def test_a_cache_that_cannot_be_written_names_the_cure(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("PLACER_CACHE", str(tmp_path / "file" / "cache"))
    with pytest.raises(placer.PlacerError, match="set PLACER_CACHE"):
        open_gazetteer()


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(placer.PlacerError, match=r"own\.csv is not a file"):
        open_gazetteer([tmp_path / "own.csv"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,tags\n1,a\n", "columns name, lat and lon"),
        ("name,lat,lon\nHut,95,10\n", "holds no place"),
    ],
)
def test_a_file_without_places_is_refused_before_the_build(tmp_path, monkeypatch, content, message):
    monkeypatch.setenv("PLACER_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("placer.gazetteer.sources.towns", lambda: pytest.fail("it has begun"))
    (tmp_path / "own.csv").write_text(content)
    with pytest.raises(placer.PlacerError, match=message):
        open_gazetteer([tmp_path / "own.csv"])
