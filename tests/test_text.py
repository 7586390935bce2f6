import re
import string

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from placer.core.columns import as_columns, as_frame
from placer.text import bags, phrases
from placer.text import tokens as text


def apply(function, value):
    return pl.select(function(pl.lit(value))).to_series().to_list()[0]


@pytest.mark.parametrize(
    ("tag", "term"),
    [
        ("Golden Gate Bridge", "goldengatebridge"),
        ("Łódź", "lodz"),
        ("Tromsø", "tromso"),
        ("MU\u0308NCHEN", "munchen"),
        ("Großglockner", "grossglockner"),
        ("İstanbul", "istanbul"),
        ("ΆΘΩΣ", "αθωσ"),
        ("Άθως", "αθωσ"),
        ("ガス", "ガス"),
        ("ｶﾞｽ", "ガス"),
        ("दिल्ली", "दिल्ली"),
        ("Йошкар-Ола", "йошкарола"),
        ("Hawaiʻi", "hawaii"),
        ("uploaded:by=instagram", "uploadedbyinstagram"),
        ("geo:locality=Bath", "geolocalitybath"),
        ("flat 12", "flat12"),
        ("❤️", None),
        ("geo:lat=45.4342", None),
        ("GEO:LON=-0.5", None),
        ("geolat454342", None),
        ("exif:gpslatitude=45", None),
        ("45.4342, 12.3385", None),
    ],
)
def test_a_tag_is_one_folded_term(tag, term):
    assert apply(text.term, tag) == term


def test_words_keep_their_order_and_their_apostrophes_out():
    assert apply(text.words, "St John's, São-Paulo!") == ["st", "johns", "sao", "paulo"]


def test_links_and_handles_are_no_words():
    post = "@paris @a@berlin.social see https://x.org/rome or www.oslo.no, me@bern.ch @ Porto"
    assert apply(text.without_links, post).split() == ["see", "or", "@", "Porto"]


@pytest.mark.parametrize("count", [0, 1, 4096])
@pytest.mark.parametrize("hash_bits", [64, 14])
def test_equal_terms_and_only_those_share_a_number(count, hash_bits, monkeypatch):
    """With few bits, unequal hashes often agree in all that the first sort sees."""
    terms = pl.Series([str(n * n % 1009) for n in range(count)], dtype=pl.String)
    if hash_bits < 64:
        monkeypatch.setattr(bags, "hashed", lambda values: values.cast(pl.UInt64) * 16)
    distinct, numbers = bags.numbered(terms)
    assert distinct.gather(numbers).equals(terms)
    assert distinct.is_unique().all()


PIECES = ["new", "York", "in", "a", "LA", "McCoy", "São", "www", "geolat", "2019", "x" * 210, ""]
PIECES += ["7", "geo", "hash", "lat", "12.3456", "N", "O'Neil", "http"]
GAPS = [" ", " ", " ", "", ", ", ". ", "'s ", "://", *string.punctuation, *"\0\t\n\x1c"]


@given(
    st.lists(
        st.tuples(
            st.lists(st.sampled_from(PIECES), min_size=1, max_size=6),
            st.sampled_from(GAPS),
            st.sampled_from(phrases.Field),
        ),
        min_size=1,
    )
)
def test_sparing_plain_words_a_step_changes_no_token(drawn):
    rows = [(n, gap.join(words), int(field)) for n, (words, gap, field) in enumerate(drawn)]
    table = as_columns(pl.DataFrame(rows, ["row", "text", "field"], orient="row"))

    def tokens():
        # Only which tokens share a number matters.
        first = pl.when(pl.col("spelling") >= 0).then(pl.col("index").first().over("spelling"))
        return as_frame(phrases.tokenise(table)).with_row_index().with_columns(spelling=first)

    expected = tokens()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(phrases, "_PLAIN", re.compile("(?!)"))
        assert_frame_equal(tokens(), expected)
    words = expected.drop_nulls("word").select("word", folded=text.joined(pl.col("token")))
    assert words["word"].to_list() == words["folded"].to_list()


@given(st.text("aZ7 -'ガ्ि\u0301❤", max_size=8))
def test_joined_words_are_the_words_without_their_gaps(written):
    assert apply(text.joined, written) == "".join(apply(text.words, written))
