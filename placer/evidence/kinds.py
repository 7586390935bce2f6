"""The kinds of evidence that `best` uses."""

from placer.evidence.contract import Evidence
from placer.evidence.home import Home
from placer.evidence.posts.evidence import Posts
from placer.evidence.prior import Prior
from placer.evidence.toponyms.evidence import Toponyms
from placer.evidence.usage import Usage

KINDS: tuple[type[Evidence], ...] = Toponyms, Prior, Usage, Posts, Home
