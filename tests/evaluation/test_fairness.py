import polars as pl
import pytest

import placer
from placer.core import store
from placer.engines.embedded.folder import current


def photos(ids, users=None, first=0):
    lats = [38.7 + (first + number) / 100 for number in range(len(ids))]
    table = pl.DataFrame({"id": list(ids), "lat": lats})
    owners = pl.Series(users or [None] * len(ids), dtype=pl.String)
    return table.with_columns(lon=-9.1, tags=pl.lit("tram"), user=owners)


def evaluated(test, index, **scoring):
    scoring = placer.Scoring(resamples=0, **scoring)
    report = placer.evaluate(test, index=index, methods="hauff", scoring=scoring)
    return report.runs["hauff"].photos["id"].to_list(), " ".join(report.notes)


def test_indexed_photos_with_no_owner_are_left_out_under_any_name(location):
    placer.index(photos("ab"), location)
    tested, notes = evaluated(photos("xyz"), location)
    assert tested == ["z"]
    assert "Left out 2 test photos: they are in the index" in notes
    with pytest.raises(placer.PlacerError, match=r"every test photo is in the index.*placer split"):
        evaluated(photos("ab"), location)


def test_a_stranger_at_the_same_position_is_tested_but_the_same_file_is_not(location):
    placer.index(photos(["Own/a.jpg", "Own/b.jpg"]), location)
    test = photos(["/disk/Own/a.jpg", "other.jpg"], ["anna", "bob"])
    assert evaluated(test, location, keep_known_owners=True)[0] == ["other.jpg"]


@pytest.mark.parametrize(("there", "here"), [("Anna", "anna"), ("McDonald", "mcDONALD")])
def test_an_owner_is_known_in_any_letter_case(location, there, here):
    placer.index(photos("ab", [there, "carl"]), location)
    assert evaluated(photos("xy", [here, "bob"], first=5), location)[0] == ["y"]


def test_an_index_that_holds_names_only_as_written_knows_the_usual_cases(tmp_path):
    placer.index(photos("ab", ["Anna", "Anna"]), tmp_path / "index")
    owners = current(tmp_path / "index")[0] / "owners"
    owners.rename(tmp_path / "replaced")
    store.save(owners, [store.keys(pl.Series(["Anna"])).to_frame()])
    assert evaluated(photos("xy", ["anna", "bob"], first=5), tmp_path / "index")[0] == ["y"]


def test_two_spellings_in_one_input_are_one_owner(tmp_path):
    tally = placer.Tally()
    assert placer.index(photos("ab", ["Anna", "anna"]), tmp_path / "index", tally=tally).owners == 1
    assert "Anna, anna" in tally.notes[0]
