import shutil

import polars as pl
import pytest

from placer.errors import PlacerError
from placer.readers.owners import match_owners

ODILE, QUILL = "twitter:odile/1", "twitter:quill/2"


def matched(owners, authors, tally):
    posts = pl.DataFrame({"user": pl.Series(authors, dtype=pl.String)})
    return match_owners(pl.Series(owners, dtype=pl.String), posts, tally)["user"].to_list()


@pytest.mark.parametrize(
    ("owners", "authors", "expected"),
    [
        ([None], [ODILE, "mastodon:o", "bluesky:did:x", None], [None] * 4),
        ([None], ["odile"], [None]),
        ([None, "shared:partner"], [ODILE], [None]),
        (["flickr:1@N00"], [ODILE], ["flickr:1@N00"]),
        (["odile"], [None], ["odile"]),
        (["odile"], [ODILE, QUILL], ["odile", QUILL]),
        (["odile"], ["quill"], ["quill"]),
        (["odile", "quill"], ["quill", "third"], ["quill", "third"]),
        (["Odile", "2"], [ODILE, QUILL, "mastodon:x"], ["Odile", "2", "mastodon:x"]),
    ],
)
def test_posts_go_only_to_their_owner(owners, authors, expected, tally):
    assert matched(owners, authors, tally) == expected
    assert bool(tally.notes) == bool({*expected} - {*owners})


@pytest.mark.parametrize(
    ("owners", "authors"),
    [
        ([None], [ODILE, QUILL]),
        ([None], ["odile", "quill"]),
        (["me"], [ODILE, QUILL]),
        (["a", "b"], [None]),
        (["a", None], [None]),
        (["a", "b"], [ODILE]),
    ],
)
def test_an_unclear_case_is_never_guessed(owners, authors, tally):
    with pytest.raises(PlacerError, match="--owner"):
        matched(owners, authors, tally)


@pytest.fixture
def archives(samples, tmp_path):
    """Two people's Twitter archives, and a Mastodon archive."""
    folder = tmp_path / "partner"
    shutil.copytree(samples / "twitter_archive/2019", folder)
    account = '[{"account": {"username": "quill", "accountId": "2"}}]'
    (folder / "account.js").write_text(f"window.YTD.account.part0 = {account}")
    return samples / "twitter_archive/current", folder, samples / "mastodon"


def test_owner_chooses_among_accounts(archives, posts, photos, samples):
    table = posts(*archives, owner="@Odile_Fennwick")
    assert dict(table["user"].value_counts().rows()) == {"@Odile_Fennwick": 10, QUILL: 1}
    library = photos(samples / "flickr_export", samples / "instagram", owner="@Odile_Fennwick")
    assert set(library["user"]) == {"@Odile_Fennwick"}


def test_owner_joins_accounts_only_when_it_names_them(archives, posts):
    assert set(posts(*archives, owner=["me", "odile_fennwick", "quill"])["user"]) == {"me"}
    with pytest.raises(PlacerError, match="several people"):
        posts(*archives, owner="me")


def test_owner_leaves_named_rows_alone(saved, photos):
    assert photos(saved("user,tags\nquill,a\n,b\n"), owner="me")["user"].to_list() == [
        "quill",
        "me",
    ]


def test_a_renamed_account_is_one_owner(samples, saved, posts):
    old = (samples / "twitter_archive/2013/data/js/tweets/2012_07.js").read_text()
    renamed = saved(old.replace("odile_fennwick", "odile88"), "2012_07.js")
    assert posts(renamed, samples / "twitter_archive/current")["user"].n_unique() == 1
