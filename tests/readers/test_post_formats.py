import json
from datetime import datetime

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from placer.errors import PlacerError


def summary(table):
    return table.select(pl.col("time").dt.to_string("%F %T%.f"), "text").rows()


def test_twitter_archive(samples, posts, tally):
    table = posts(samples / "twitter_archive/current")
    assert summary(table)[:5] == [
        ("2018-01-04 22:30:00", "Good morning, Sydney 🌞"),
        ("2019-05-10 21:00:00", "off to Sintra on Monday"),
        ("2019-05-11 09:20:00", "Queueing for the tower"),
        ("2019-05-12 15:55:00", "Tram 28 & custard tarts in #Lisbon = happiness <3"),
        ("2023-06-01 09:05:00", "Arrived in Genoa"),
    ]
    assert table["time"][5:].to_list() == [datetime(2023, 7, 10, 18)]
    assert table["text"][5].endswith("evening train to Porto.")
    assert table.select("lat", "lon").drop_nulls().rows() == [(38.6916, -9.216)]
    assert table.select("user", "home").unique().rows() == [
        ("twitter:odile_fennwick/9000001", "Leeds, England")
    ]
    assert tally.skipped == {"repost": 1, "post that an edit replaced": 1}


@pytest.mark.parametrize(
    ("age", "time"), [("2019", datetime(2017, 8, 1, 11, 5)), ("2013", datetime(2012, 7, 7, 7, 30))]
)
def test_older_twitter_archives(age, time, samples, posts):
    assert posts(samples / "twitter_archive" / age).select("time", "lat").rows() == [(time, None)]


@pytest.mark.parametrize("name", ["deleted-tweets.js", "direct-messages.js", "like.js"])
def test_private_files_are_not_read_even_by_name(name, samples, posts):
    with pytest.raises(PlacerError) as raised:
        posts(samples / "twitter_archive/current/data" / name)
    assert not any(town in str(raised.value) for town in ("Madrid", "Tallinn", "Cairo"))


def test_a_twitter_archive_in_parts(samples, posts, packed):
    export = samples / "twitter_archive/current"
    first = packed("twitter-ab-part1.zip", export, lambda name: "part1" not in name)
    second = packed("twitter-ab-part2.zip", export, lambda name: "part1" in name)
    assert_frame_equal(posts(first, second), posts(export))


def test_bad_tweets_spoil_no_others(saved, posts, tally):
    time = "Sun May 12 15:55:00 +0000 2019"
    tweets = [
        {"id_str": "1", "created_at": time, "full_text": "Cut \ud83d"},
        {"id_str": "2", "full_text": "No time"},
        {"id_str": "3", "created_at": time, "full_text": ["a list"]},
        None,
    ]
    path = saved(f"window.YTD.tweets.part0 = {json.dumps(tweets)}", "renamed.txt")
    assert posts(path)["text"].to_list() == ["Cut"]
    assert tally.skipped == {"malformed record": 3}


def test_twitter_api(samples, posts, tally):
    point, box, long = posts(samples / "twitter_api/v1.jsonl").iter_rows(named=True)
    assert point["time"] == datetime(2019, 5, 11, 9, 20)
    assert (point["lat"], point["lon"], point["radius_km"]) == (38.6916, -9.216, None)
    assert (box["time"], box["text"]) == (
        datetime(2019, 5, 13, 10),
        "Palaces & mist\u2028all morning",
    )
    assert (box["lat"], box["lon"], box["radius_km"]) == pytest.approx(
        (38.84, -9.36, 16.46), abs=0.01
    )
    assert long["time"] == datetime(2019, 8, 3, 12)
    assert long["text"].endswith("Edinburgh")
    assert sorted(tally.skipped.values()) == [1, 1, 1, 2]


def test_mastodon(samples, posts, tally):
    assert summary(posts(samples / "mastodon")) == [
        ("2023-09-01 08:00:00", "Night train to Vienna then #Salzburg & that's all"),
        ("2023-09-02 10:00:00", "Holiday picture\nThe fortress of Hohensalzburg above the river"),
        ("2023-09-03 12:00:00", "Hallstatt is crowded"),
        ("2023-09-04 07:00:00", "Where next?"),
    ]
    assert tally.skipped == {"repost": 2, "direct message": 1}


def test_bluesky(samples, posts, tally):
    table = posts(samples / "bluesky/repo.car")
    assert summary(table) == [
        ("2018-01-04 22:30:00", "Good morning, Sydney 🌞"),
        ("2024-10-05 07:30:00.123456", "☕ in Kraków, map at"),
        ("2024-10-06 12:00:00", "Wawel Castle from the river"),
    ]
    assert set(table["user"]) == {"bluesky:did:web:odile.example"}
    assert tally.skipped == {"repost": 1, "deleted post": 1}


def test_a_damaged_bluesky_file(samples, saved, posts):
    with pytest.raises(PlacerError, match="damaged or cut short"):
        posts(saved((samples / "bluesky/repo.car").read_bytes()[:900], "repo.car"))


def test_instagram(samples, posts):
    table = posts(samples / "instagram")
    assert summary(table) == [
        ("2022-02-10 18:00:00", "Grüße aus Zürich 😀 #zürich#schnee"),
        ("2022-06-01 07:00:00", "Αθήνα, two views"),
        ("2022-07-01 12:00:00", "Málaga"),
    ]
    assert table["lat"][0] is None  # The picture was four days old.


def test_instagram_position_counts_on_the_day(samples, saved, posts):
    text = (samples / "instagram/your_instagram_activity/media/posts_1.json").read_text()
    assert (
        posts(saved(text.replace("2022:02:06", "2022:02:10"), "posts_1.json"))["lat"][0] == 47.3769
    )


@pytest.mark.parametrize("export", ["twitter_archive/current", "mastodon", "bluesky", "instagram"])
@pytest.mark.parametrize("name", ["download.zip", "download.tar.gz"])
def test_archives_as_downloaded(export, name, samples, posts, packed):
    assert_frame_equal(posts(packed(name, samples / export)), posts(samples / export))


def test_a_post_in_two_archives_counts_once(samples, posts, tally):
    table = posts(
        *(samples / name for name in ("twitter_archive/current", "bluesky", "twitter_api"))
    )
    assert table.height == table["time"].n_unique() == 6 + 2 + 2
    assert tally.lines()[0] == "Read 10 posts, dated 2018-01-04 to 2024-10-06"


def test_a_folder_without_posts(samples, posts):
    with pytest.raises(PlacerError, match="holds no posts"):
        posts(samples / "embedded")
