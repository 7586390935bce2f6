"""Which jobs share a batch. The clock is slow, so that no wait runs out."""

from threading import Event

import pytest

from placer.server import gathering
from tests.server.support import wait_until


@pytest.fixture(autouse=True)
def _long_waits(monkeypatch):
    monkeypatch.setattr(gathering, "LONGEST_WAIT_SECONDS", 600)
    monkeypatch.setattr(gathering, "monotonic", iter([0, *range(600, 700)]).__next__)


def test_a_caller_who_asks_again_joins_those_who_waited():
    batches, go = [], Event()

    def work(jobs):
        batches.append(jobs)
        go.wait()
        return jobs

    gatherer = gathering.Gatherer(work)
    first = gatherer.submit("a")
    wait_until(lambda: batches)
    waiting = [gatherer.submit(job) for job in "bc"]
    go.set()
    first.result()
    with pytest.raises(TimeoutError):
        waiting[0].result(timeout=0.05)
    assert [each.result() for each in (gatherer.submit("d"), *waiting)] == list("dbc")
    assert batches == [["a"], ["b", "c", "d"]]


def test_a_lone_caller_never_waits():
    gatherer = gathering.Gatherer(list)
    assert [gatherer.submit(job).result(timeout=60) for job in "abc"] == list("abc")
