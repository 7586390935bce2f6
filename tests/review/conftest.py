import shutil

import pytest

from placer.reviewing.cache import Cache


@pytest.fixture
def library(tmp_path):
    (folder := tmp_path.resolve() / "Pictures").mkdir()
    yield folder
    shutil.rmtree(Cache([folder]).folder, ignore_errors=True)
