"""Evidence from where the owner says they live."""

import polars as pl

from placer.core.arrays import padded, top_rows
from placer.errors import UsageError
from placer.evidence.contract import Evidence, Findings, Resources, Role
from placer.evidence.mentions.finding import Mentions
from placer.evidence.sightings import Sightings, SightingTable, named_sightings, sighting_features
from placer.evidence.toponyms.lookup import toponyms_in
from placer.methods.homes import stated_homes
from placer.text.phrases import Field

_PLACES_PER_HOME = 3


class Home(Evidence):
    """The home that a photo, its owner's profile or the user states."""

    features = sighting_features(("home",), ("named",))
    columns = ("home", "user", "is_screenshot")

    def __init__(self, resources: Resources) -> None:
        super().__init__(resources)
        self._profiles = resources.posts.drop_nulls("home")
        if (home := resources.home) and self._sightings(pl.Series([home])).rows.max() < 0:
            raise UsageError(f"the home {home!r} names no known place: give a nearby town")

    def find(self, photos: pl.DataFrame, mentions: Mentions) -> list[Findings]:
        """Gives sightings at each photo's stated home, or nothing if no photo has one."""
        if not (photos["home"].count() or self._profiles.height or self.resources.home):
            return []
        homes = stated_homes(photos, self._profiles, self.resources.home)
        homes = homes.set(photos["is_screenshot"], None)
        return [self._sightings(homes)] if homes.count() else []

    def _sightings(self, homes: pl.Series) -> Sightings:
        """Gives the likeliest places that each text in `homes` names, weighted by their chances.

        They are chosen by their chances at all distances, so a town comes before its country.
        """
        gazetteer, distinct = self.resources.gazetteer, homes.drop_nulls().unique()
        mentions, toponyms = toponyms_in(distinct, Field.TAG, gazetteer)
        (chances,) = toponyms.chances(self.resources.networks["toponyms"])
        text, term = mentions.photo[toponyms.mention], mentions.term.gather(toponyms.mention)
        table = SightingTable(
            named_sightings(text, term, toponyms.target, chances[:, -1], "home", gazetteer)
        )
        top = top_rows(text, chances.sum(axis=1), len(distinct), _PLACES_PER_HOME)
        home = homes.replace_strict(
            distinct, range(len(distinct)), default=-1, return_dtype=pl.Int64
        )
        rows = padded(top, home.to_numpy(), -1)
        weights = {"named": table["chance"][rows]}
        return Sightings("home", table, rows, weights, Role.PRIOR, gazetteer)
