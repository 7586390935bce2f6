"""Whether a place's name means the place. No phrase here is one that the network was taught."""

import numpy as np
import polars as pl
import pytest

from placer.core.columns import as_columns
from placer.text.senses import COMPOUND_LOGIT, Letters, load_senses, sense_features
from tools.teach_senses.labels import located, terms, tokenised
from tools.teach_senses.phrases import scored, written_phrases

PAIRS = [
    ("Tulsa", "Christmas in Tulsa", "Tulsa spaniel"),
    ("Bergamo", "Bergamo 2011", "Jennifer Bergamo"),
    ("Rostock", "Urlaub Rostock", "Rostock Schinken"),
    ("Nantes", "port de Nantes", "rue de Nantes"),
    ("Leeds", "Leeds skyline", "Leeds sausages"),
    ("金沢", "金沢旅行", "金沢さん"),
]


def features(text, name):
    found = sense_features(*located(pl.Series([text]), pl.Series([name])))
    return {feature: values.item() for feature, values in found.items()}


def first_tag(*tags, photos=None):
    words = tokenised(pl.Series(tags))
    words = as_columns(words.with_columns(row=pl.Series(photos or [0] * len(words))))
    found = sense_features(words, np.array([0]), np.array([1]), words["word"][:1])
    return {feature: values.item() for feature, values in found.items()}


def lone_names(kind):
    """The listed names of one word that usually mean something of this kind."""
    lone = written_phrases().filter(~pl.col("is_place"), text=pl.col("name"), kind=kind)
    return lone.filter(pl.col("name").str.contains("^[A-Z]?[a-z]+$"))


def test_the_examples_were_not_taught():
    examples = terms(pl.Series([text for pair in PAIRS for text in pair[1:]]))
    assert not examples.is_in(terms(written_phrases()["text"]).implode()).any()


@pytest.mark.parametrize(("name", "true", "other"), PAIRS)
def test_neighbours_tell_the_sense_in_any_case(name, true, other):
    assert features(true, name)["sense"] > 1 > -1 > features(other, name)["sense"]
    assert features(other, name)["unexplained"] > 2
    assert features(other.upper(), name) == features(other.lower(), name)


def test_a_first_name_alone_is_doubtful_until_its_phrase_says_otherwise():
    alone = lone_names("person")
    visited = alone.with_columns(text="a windy week in " + pl.col("name"))
    assert (scored(alone, load_senses())["sense"] < 0).mean() > 0.9
    assert (scored(visited, load_senses())["sense"] > 0).mean() > 0.9
    assert features("Trondheim", "Trondheim")["sense"] > 1


def test_an_unknown_word_is_read_by_its_ending():
    assert features("Rostock Quallenurlaub", "Rostock") == features("Rostock Urlaub", "Rostock")
    assert features("Rostock Quallenxqzvwk", "Rostock") != features("Rostock Urlaub", "Rostock")
    assert features("杭州魑魅游", "杭州") == features("杭州游", "杭州")


@pytest.mark.parametrize(
    "text", ["Tennessee warbler", "tennesseewarbler", "two Tennessee warblers"]
)
def test_a_known_compound_is_no_place(text):
    found = features(text, "Tennessee")
    assert found["in_compound"] == 1
    assert found["sense"] <= COMPOUND_LOGIT


def test_a_compound_crosses_no_mark_or_phrase():
    assert features("Tennessee, warbler", "Tennessee")["in_compound"] == 0
    assert first_tag("Tennessee", "warbler")["in_compound"] == 0


def test_only_the_same_photos_other_phrases_count():
    dish = lone_names("food")["name"][0]
    assert first_tag(dish, "soup", "bread")["rival_words"] == pytest.approx(np.log1p(2))
    assert first_tag(dish, "soup", photos=[0, 1])["rival_words"] == 0
    assert first_tag(dish, "gorge")["rival_words"] == 0
    assert first_tag("Trondheim", "instagramapp")["filter_words"] > 0
    assert first_tag("Trondheim", "football")["team_words"] > 0


def test_held_out_phrases_are_looked_up_unless_switched_off():
    phrases = written_phrases().filter("held_out", ~pl.col("is_place"), kind="team")
    assert scored(phrases, load_senses())["in_compound"].min() == 1
    assert scored(phrases, load_senses(held_out=False))["in_compound"].mean() < 0.1


# Captions in free words and case forms follow no taught pattern, so they lower the threshold.
@pytest.mark.parametrize(("without", "most"), [(["caption", "inflected"], 0.05), ([], 0.08)])
def test_few_unseen_other_senses_pass_where_most_places_do(without, most):
    phrases = written_phrases().filter("held_out", ~pl.col("kind").is_in(without))
    results = scored(phrases, load_senses(held_out=False))
    assert results.filter(~pl.col("is_place"))["passes"].mean() < most


def test_a_photo_has_the_same_bits_in_any_batch():
    phrases = written_phrases().gather_every(200)
    together = scored(phrases, load_senses()).drop("passes")
    apart = pl.concat(scored(one, load_senses()).drop("passes") for one in phrases.iter_slices(1))
    assert together.equals(apart)


def test_no_names_give_empty_features():
    words, none = tokenised(pl.Series(["sunset"])), np.empty(0, np.int64)
    for table in (words, words.clear()):
        found = sense_features(as_columns(table), none, none, np.empty(0, object))
        assert {(values.shape, values.dtype.name) for values in found.values()} == {
            ((0,), "float32")
        }


def test_joined_words_have_the_key_of_their_text():
    letters = Letters(pl.Series(["x", "são", "paulo"]))
    joined = letters.keys(letters.offsets[[1]], letters.offsets[[3]])
    assert joined == Letters(pl.Series(["sãopaulo"])).whole_keys()
