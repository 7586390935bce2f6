"""The data files that the built-in gazetteer is made from."""

from importlib.util import find_spec
from pathlib import Path

from placer.errors import PlacerError

LANDMARKS = Path(__file__).parent / "landmarks"


def package_file(package: str, name: str) -> Path:
    """Find a data file of an installed package, without importing the package."""
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        raise PlacerError(f"the gazetteer needs the package {package}: reinstall photo-placer")
    return Path(spec.origin).parent / name
