import shutil

import pytest
from PIL import Image

import placer

TABLE = "id,user,lat,lon,tags\n" + "".join(f"{n},u{n},38.7{n},-9.1,tram\n" for n in range(40))
HAUFF = ("--method", "hauff", "--index", "index")
PLACE = "place --input tabs"


@pytest.fixture(autouse=True)
def _workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("tabs", "posts", "pictures", "links"):
        (tmp_path / folder).mkdir()
    files = {
        "tabs/photos.csv": TABLE,
        "posts/posts.csv": "time,text\n2020-01-01,hello\n",
        "places.txt": "names",
        "model.json": "{}",
        "pictures/a.xmp": "<x/>",
        "settings.toml": 'gazetteer = "places.txt"\n',
        "runs.toml": '[runs.a]\nranker = "model.json"\n[runs.b]\nresults = "theirs.csv"\n',
        "theirs.csv": "id,lat,lon\n1,2,3\n",
        "ghcn.dat": "readings",
        "ghcn.inv": "stations",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    Image.new("RGB", (8, 8)).save("pictures/a.jpg")
    (tmp_path / "links/linked.csv").symlink_to(tmp_path / "theirs.csv")
    (tmp_path / "alias.csv").symlink_to(tmp_path / "tabs/photos.csv")


@pytest.mark.parametrize(
    "command",
    [
        f"{PLACE} --output tabs/photos.csv",
        f"{PLACE} --output alias.csv",
        "place --input links --output theirs.csv",
        f"{PLACE} --posts posts --output posts/posts.csv",
        f"{PLACE} --gazetteer places.txt --output places.txt",
        f"{PLACE} --settings settings.toml --output places.txt",
        f"{PLACE} --settings settings.toml --format csv --output settings.toml",
        f"{PLACE} --ranker model.json --format jsonl --output model.json",
        f"{PLACE} --method hauff --climate ghcn.dat --format csv --output ghcn.inv",
        "place --input pictures --format csv --output pictures/a.jpg",
        "place --input pictures/a.jpg --format csv --output pictures/a.xmp",
        "evaluate tabs --format table --output tabs/photos.csv",
        "evaluate theirs.csv --train tabs --format table --output tabs/photos.csv",
        "evaluate tabs --runs runs.toml --format table --output runs.toml",
        "evaluate tabs --runs runs.toml --output model.json",
        "evaluate tabs --runs runs.toml --format table --output theirs.csv",
        "tune tabs --trials tabs/photos.csv",
        "tune tabs --settings settings.toml --output settings.toml",
        "tune tabs --vary gazetteer=places.txt --output places.txt",
    ],
)
def test_no_command_overwrites_a_file_that_it_reads(cli, tmp_path, command):
    output = tmp_path / command.split()[-1]
    before = output.read_bytes()
    code, _, message = cli(*command.split())
    assert (code, output.read_bytes()) == (2, before)
    assert "would be lost" in message


def test_an_index_is_not_overwritten(cli, tmp_path):
    placer.index(tmp_path / "tabs", "index")
    pointer = "index/placer-index.json"
    assert cli("place", "tram", *HAUFF, "--format", "csv", "--output", pointer)[0] == 2
    assert placer.info("index").manifest.photos == 40


def test_index_and_split_do_not_replace_their_input(cli, tmp_path):
    shutil.copy("tabs/photos.csv", "tabs/train.tsv")
    assert cli("index", "tabs", "--index", "tabs")[0] == 1
    assert cli("split", "tabs", "--output", "tabs", "--suffix", "tsv")[0] == 1
    assert [path.read_text() for path in (tmp_path / "tabs").iterdir()] == [TABLE, TABLE]


def test_an_index_inside_its_input_is_no_input(cli):
    first, second = (cli("index", "tabs", "--index", "tabs/index") for _ in range(2))
    assert first == second
    assert "Read 40 photos" in second[2]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "rows"), [("out.csv", 40), ("out", 1)])
@pytest.mark.parametrize("form", ["table", "csv", "jsonl", "geojson", "html"])
def test_results_in_the_input_folder_are_written_again_and_never_read(
    cli, tmp_path, form, name, rows
):
    placer.index(tmp_path / "tabs", "index")
    (tmp_path / "tabs/photos.csv").write_text("\n".join(TABLE.split("\n")[: rows + 1]))
    written = []
    for _ in range(2):
        code, _, said = cli(*PLACE.split(), *HAUFF, "--format", form, "--output", f"tabs/{name}")
        assert (code, said.split()[:2]) == (0, ["Read", str(rows)])
        written.append((tmp_path / "tabs" / name).read_text())
    assert written[0] == written[1]


@pytest.mark.parametrize("name", ["report.json", "report.txt", "report.tex"])
def test_a_report_in_the_input_folder_is_written_again_and_never_read(cli, tmp_path, name):
    for _ in range(2):
        code, _, said = cli(
            "evaluate", "tabs", "--results", "theirs.csv", "--output", f"tabs/{name}"
        )
        assert (code, said.splitlines()[0]) == (0, "Read 40 photos")


def test_results_with_more_columns_are_still_results_unless_they_hold_words(cli, tmp_path):
    header = "id,path,fingerprint,status,lat,lon,place,radius_km,p_1km,evidence"
    (tmp_path / "placed.csv").write_text(f"{header}\na,,f,known,1,2,,,,\n")
    (tmp_path / "merged.csv").write_text(f"{header},tags\na,,f,known,1,2,,,,,tram\n")
    assert "placer's own results" in cli("index", "placed.csv", "--index", "index")[2]
    assert "Indexed 1 photo;" in cli("index", "merged.csv", "--index", "index")[2]


def test_saving_from_python_overwrites_no_input(tmp_path, monkeypatch):
    report = placer.evaluate("tabs", results={"theirs": "theirs.csv"})
    tuning = placer.tune(
        "tabs", vary={"smoothing": [1]}, search=placer.Search(validation_share=0.5)
    )
    monkeypatch.chdir("posts")
    for name in ("tabs/photos.csv", "theirs.csv", "pictures/a.jpg"):
        with pytest.raises(placer.PlacerError, match="would be lost"):
            report.save(tmp_path / name, "json")
    with pytest.raises(placer.PlacerError, match="would be lost"):
        tuning.save(tmp_path / "tabs/photos.csv")
    assert (tmp_path / "tabs/photos.csv").read_text() == TABLE
    for _ in range(2):
        report.save(tmp_path / "tabs/report.json")


@pytest.mark.parametrize("name", ["runs/1/journal.jsonl", "runs/2/journal.jsonl", "new.csv"])
def test_no_output_goes_into_the_state_folder(cli, tmp_path, monkeypatch, name):
    journal = tmp_path / "state/runs/1/journal.jsonl"
    journal.parent.mkdir(parents=True)
    journal.write_text("kept")
    (tmp_path / "link").symlink_to(tmp_path / "state")
    monkeypatch.setenv("PLACER_STATE", "state")
    code, _, said = cli("place", "Lisbon", "--output", f"link/{name}")
    assert (code, "`undo` needs" in said, journal.read_text()) == (2, True, "kept")
