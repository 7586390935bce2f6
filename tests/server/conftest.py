import pytest

from placer.server import following


@pytest.fixture(autouse=True)
def _quick_to_follow(monkeypatch):
    monkeypatch.setattr(following, "POLL_SECONDS", 0.05)
    monkeypatch.delenv("PLACER_SERVE_KEY", raising=False)
