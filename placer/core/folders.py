"""Where placer keeps its own files for a user."""

import os
from pathlib import Path


def cache_folder() -> Path:
    """Give the folder for what can be built again: PLACER_CACHE, or the user's cache folder."""
    if chosen := os.environ.get("PLACER_CACHE"):
        return Path(chosen).expanduser()
    from platformdirs import user_cache_path

    return user_cache_path("placer", appauthor=False)


def state_folder() -> Path:
    """Give the folder for what must be kept: PLACER_STATE, or the user's data folder."""
    if chosen := os.environ.get("PLACER_STATE"):
        return Path(chosen).expanduser().absolute()
    from platformdirs import user_data_path

    return user_data_path("placer", appauthor=False)
