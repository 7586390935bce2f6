"""Work out where a photo was taken from its words."""

from placer.api.indexing import delete, index, rollback
from placer.api.inspection import info, term
from placer.api.placer import Placer
from placer.api.placing import explain, place
from placer.applying.apply import apply
from placer.applying.settings import Applying
from placer.applying.undo import undo
from placer.core.tally import Tally
from placer.engines.elastic.cluster import Cluster
from placer.errors import PlacerError
from placer.evaluation.comparison import Scoring
from placer.evaluation.evaluating import evaluate
from placer.evaluation.report import Report
from placer.evaluation.splitting import Splitting, split
from placer.evaluation.tuning import Search, Tuning, tune
from placer.indexing.settings import IndexSettings
from placer.papers.hauff import Hauff
from placer.papers.serdyukov import Serdyukov
from placer.ranking.method import Best
from placer.readers.options import Reading

__all__ = [
    "Applying",
    "Best",
    "Cluster",
    "Hauff",
    "IndexSettings",
    "Placer",
    "PlacerError",
    "Reading",
    "Report",
    "Scoring",
    "Search",
    "Serdyukov",
    "Splitting",
    "Tally",
    "Tuning",
    "apply",
    "delete",
    "evaluate",
    "explain",
    "index",
    "info",
    "place",
    "rollback",
    "split",
    "term",
    "tune",
    "undo",
]
