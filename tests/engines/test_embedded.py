"""An index folder is replaced whole or not at all, and damage is named."""

import json
import shutil
import subprocess
import sys

import polars as pl
import pytest

import placer
from placer.engines.embedded.folder import POINTER, new_generation
from placer.engines.locations import open_engine
from tests.corpora import built, photo_table

OLD = [{"id": "1", "user": "ann", "lat": 1.0, "lon": 2.0, "tags": ["old"]}]
NEW = [{"id": "2", "user": "bob", "lat": 3.0, "lon": 4.0, "tags": ["new"]}]

DIES_BEFORE_PUBLISHING = """
import os, sys, placer
from placer.engines.embedded import writer
writer.set_access = lambda *_: os._exit(9)
placer.index(sys.argv[1], sys.argv[2])
"""


@pytest.fixture
def folder(tmp_path):
    placer.index(photo_table(OLD), tmp_path / "index")
    return tmp_path / "index"


def known(engine):
    return engine.terms(pl.Series(["old", "new"]))["term"].to_list()


def generations(folder):
    return [path for path in folder.iterdir() if path.is_dir()]


def test_a_reader_keeps_its_generation_through_a_rebuild(folder):
    reader = open_engine(folder)
    with built(NEW, folder) as rebuilt:
        assert (known(reader), known(rebuilt)) == (["old"], ["new"])
    placer.index(photo_table(NEW), folder)
    assert (known(reader), len(generations(folder))) == (["old"], 2)


@pytest.mark.slow
def test_killed_builds_leave_the_old_index_and_do_not_pile_up(folder, examples):
    command = [sys.executable, "-c", DIES_BEFORE_PUBLISHING, examples / "test.tsv", folder]
    for _ in range(2):
        assert subprocess.run(command).returncode == 9
        assert (known(open_engine(folder)), len(generations(folder))) == (["old"], 2)
    assert [path for path in generations(folder) if path.stat().st_mode & 0o077] == []
    placer.index(photo_table(NEW), folder, cluster=placer.Cluster(keep_previous=False))
    assert len(generations(folder)) == 1


@pytest.mark.parametrize("signal", [KeyboardInterrupt, SystemExit])
def test_an_interrupted_build_leaves_only_the_old_index(folder, signal):
    def interrupt(message):
        if "term statistics" in message:
            raise signal

    with pytest.raises(signal):
        placer.index(photo_table(NEW), folder, tally=placer.Tally(interrupt))
    assert (known(open_engine(folder)), len(generations(folder))) == (["old"], 1)


def rights_of_others(folder):
    return {path.stat().st_mode & 0o077 for path in [folder, *folder.rglob("*")]}


def test_only_its_owner_can_read_an_index_unless_it_is_shared(folder):
    assert rights_of_others(folder) == {0}
    placer.index(photo_table(NEW), folder, shared=True)
    placer.rollback(folder)
    assert all(rights & 0o044 == 0o044 for rights in rights_of_others(folder))


def test_a_rebuild_makes_an_open_index_private(folder):
    for path in [folder, *folder.rglob("*")]:
        path.chmod(0o755)
    placer.index(photo_table(NEW), folder)
    assert rights_of_others(folder) == {0}


def test_a_failed_build_leaves_the_old_index(folder):
    with pytest.raises(placer.PlacerError, match="no usable photo"):
        placer.index(photo_table([OLD[0] | {"lat": 0.0, "lon": 0.0}]), folder)
    assert known(open_engine(folder)) == ["old"]


def test_a_second_build_is_refused_while_one_writes(folder):
    with new_generation(folder), pytest.raises(placer.PlacerError, match="another build"):
        placer.index(photo_table(NEW), folder)


@pytest.mark.parametrize("name", ["", "holiday.jpg"])
def test_what_placer_did_not_make_is_never_replaced(tmp_path, name):
    (tmp_path / "holiday.jpg").write_text("mine")
    with pytest.raises(placer.PlacerError, match="is no placer index"):
        placer.index(photo_table(NEW), tmp_path / name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_rebuild_keeps_files_that_the_user_put_beside_the_index(folder):
    (folder / "notes.txt").write_text("mine")
    placer.index(photo_table(NEW), folder)
    assert (folder / "notes.txt").read_text() == "mine"


def test_deleting_spares_what_placer_did_not_make(folder):
    (folder / "notes.txt").write_text("mine")
    placer.delete(folder)
    with pytest.raises(placer.PlacerError, match="no index in"):
        placer.delete(folder)
    left = {path.name: path.read_text() for path in folder.iterdir()}
    assert left == {"notes.txt": "mine", "placer-index.lock": ""}
    placer.index(photo_table(NEW), folder)
    assert known(open_engine(folder)) == ["new"]


def test_a_damaged_generation_is_not_rolled_back_to(folder):
    (first,) = generations(folder)
    placer.index(photo_table(NEW), folder)
    shutil.rmtree(first / "terms")
    with pytest.raises(placer.PlacerError, match="damaged"):
        placer.rollback(folder)
    assert known(open_engine(folder)) == ["new"]


def test_an_erasure_that_cannot_delete_the_old_generation_fails(folder, monkeypatch):
    with monkeypatch.context() as locked:
        locked.setattr(shutil, "rmtree", lambda *_, **__: None)  # As on Windows, under a reader.
        with pytest.raises(placer.PlacerError, match="could not be deleted"):
            placer.index(photo_table(OLD + NEW), folder, erase="ann")
    placer.index(photo_table(OLD + NEW), folder, erase="ann")
    placer.rollback(folder)
    assert (known(open_engine(folder)), len(generations(folder))) == (["new"], 2)


@pytest.mark.slow
@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.unlink(),
        lambda path: path.write_bytes(path.read_bytes()[:-1]),
        lambda path: path.write_bytes(b"\x7f" * path.stat().st_size),
    ],
    ids=["missing", "cut short", "overwritten"],
)
def test_damage_to_any_file_is_named(folder, tmp_path, damage):
    files = [path for path in generations(folder)[0].rglob("*") if path.is_file()]
    assert len(files) > 20
    for number, path in enumerate(path for path in files if path.stat().st_size):
        copy = shutil.copytree(folder, tmp_path / str(number))
        damage(copy / path.relative_to(folder))
        with pytest.raises(placer.PlacerError, match="damaged: build it again"):
            open_engine(copy)


def test_a_newer_format_is_named(folder):
    pointer = json.loads((folder / POINTER).read_text())
    pointer["manifest"]["format"] += 1
    (folder / POINTER).write_text(json.dumps(pointer))
    with pytest.raises(placer.PlacerError, match="newer placer: upgrade"):
        open_engine(folder)
