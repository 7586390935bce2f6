"""Whatever befalls a build, the old index serves until a whole new one does."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count
from threading import Barrier, Event

import pytest

from placer.core.tally import Tally
from placer.engines.elastic import writer
from placer.engines.elastic.generations import Generations, SupersededError
from placer.engines.elastic.reader import ElasticEngine
from placer.errors import PlacerError
from tests.engines.elastic.relay import HANG_UP, error
from tests.engines.elastic.support import answers, ask, generations, load, served

pytestmark = pytest.mark.server

BUSY = error(429, "rejected_execution_exception")


def refusing_first_item(request, refusal):
    """The server never sees that item."""
    rest = b"".join(request.body.splitlines(keepends=True)[2:])
    items = request.forward(rest)[1]["items"] if rest else []
    return 200, {"items": [{"index": refusal}, *items]}


def test_a_busy_server_gets_requests_and_items_again(either_client, url, new):
    turns = count()

    def busy(request):
        turn = next(turns) % 3
        if turn == 0:
            return 429, BUSY
        return refusing_first_item(request, BUSY) if turn == 1 else request.forward()

    either_client.on("_bulk", busy)
    load(either_client.to(url), new.tables)
    assert served(url) == new.answers
    lines = [r.body.count(b"\n") for r in either_client.requests if "-photos-" in r.path]
    assert lines[1:4] == [400, 400, 2]


def test_requests_that_are_too_large_are_split(either_client, url, new):
    either_client.meddle = lambda r: (413, b"") if len(r.body) > 8000 else r.forward()
    load(either_client.to(url), new.tables)
    assert served(either_client.to(url)) == new.answers
    split = {r.path.split("/")[2][:5] for r in either_client.requests if len(r.body) > 8000}
    assert split == {"_bulk", "_msea"}


FAULTS = {
    "stays too busy": lambda _: (429, BUSY),
    "http.max_content_length": lambda _: (413, b""),
    "parsing_exception": lambda r: refusing_first_item(r, error(400, "parsing_exception")),
    "holds 199 of the 200 photos": lambda r: refusing_first_item(r, {"status": 201}),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_failed_build_leaves_only_the_old_index(relay, old_url, old, new, impatient, message):
    relay.meddle = lambda request: (
        FAULTS[message](request)
        if b'"position"' in request.body and "_bulk" in request.path
        else request.forward()
    )
    with pytest.raises(PlacerError, match=message):
        load(relay.to(old_url), new.tables)
    assert (served(old_url), generations(old_url)) == (old.answers, 1)


@pytest.mark.parametrize("signal", [KeyboardInterrupt, SystemExit])
def test_an_interrupted_build_leaves_only_the_old_index(old_url, old, new, signal):
    def interrupt(_):
        raise signal

    with pytest.raises(signal):
        load(old_url, new.tables, Tally(interrupt))
    assert (served(old_url), generations(old_url)) == (old.answers, 1)


@pytest.mark.parametrize("has_moved", [False, True])
def test_an_interrupt_as_the_aliases_move_leaves_one_index(url, old, new, monkeypatch, has_moved):
    load(url, old.tables)
    publish = Generations.publish

    def interrupted(*arguments):
        if has_moved:
            publish(*arguments)
        raise SystemExit

    monkeypatch.setattr(Generations, "publish", interrupted)
    with pytest.raises(SystemExit):
        load(url, new.tables, keep_previous=False)
    assert (served(url), generations(url)) == ((new if has_moved else old).answers, 1)


def test_requests_whose_answers_are_lost_do_no_harm_twice(relay, url, old, new):
    load(url, old.tables)
    seen = set()

    def lose_first_answer(request):
        outcome, key = request.forward(), (request.method, request.path, request.body)
        is_lost = request.method != "GET" and key not in seen
        seen.add(key)
        return HANG_UP if is_lost else outcome

    relay.meddle = lose_first_answer
    load(relay.to(url), new.tables)
    assert (served(url), generations(url)) == (new.answers, 2)


def test_a_killed_loader_is_swept_up_by_the_next(relay, url, old, new, examples):
    load(url, old.tables)
    under_way = Event()
    relay.on("-inlet/_bulk", lambda r: under_way.set() if "-photos-" in r.path else r.forward())
    program = "from placer.cli.main import main; main()"
    arguments = ["index", examples / "train.tsv.gz", "--index", relay.to(url)]
    with subprocess.Popen([sys.executable, "-c", program, *arguments]) as loader:
        try:
            assert under_way.wait(300)
        finally:
            loader.kill()
    assert (served(url), generations(url)) == (old.answers, 2)
    load(url, new.tables, keep_previous=False)
    assert (served(url), generations(url)) == (new.answers, 1)


@pytest.mark.parametrize("overtaken_at", ["_bulk", "_refresh", "_aliases"])
def test_of_two_loaders_the_later_wins(relay, url, old, new, overtaken_at):
    rivals = [lambda: load(url, new.tables)]

    def overtake(request):
        while rivals:
            rivals.pop()()
        return request.forward()

    relay.on(overtaken_at, overtake)
    with pytest.raises(SupersededError):
        load(relay.to(url), old.tables)
    assert (served(url), generations(url)) == (new.answers, 1)


def test_loaders_that_start_together_leave_one_whole_index(url, old, new):
    start = Barrier(2)

    def race(build):
        start.wait()
        try:
            load(url, build.tables, keep_previous=False)
        except SupersededError:
            return None
        return build.answers

    with ThreadPoolExecutor(2) as pool:
        winners = list(pool.map(race, [old, new]))
    assert served(url) in winners
    assert generations(url) == 1


def test_a_reader_keeps_its_generation_through_a_rebuild(relay, url, old, new):
    load(url, old.tables)
    with closing(ElasticEngine(url)) as reader:
        running, fresh = [], []

        def read_at_each_step(request):
            outcome = request.forward()
            if request.method != "GET":
                running.append(answers(reader))
                fresh.append(served(url))
            return outcome

        relay.meddle = read_at_each_step
        load(relay.to(url), new.tables)
        assert len(running) > 10
        assert running == [old.answers] * len(running)
        assert fresh == [old.answers] * (len(fresh) - 1) + [new.answers]
        assert answers(reader) == old.answers
        load(url, old.tables)
        assert generations(url) == 2
        with pytest.raises(PlacerError, match="was rebuilt"):
            answers(reader)


@pytest.mark.parametrize("suffix", ["", "-photos", "-loading"])
@pytest.mark.parametrize("is_alias", [False, True])
def test_what_placer_did_not_make_is_never_replaced(url, new, suffix, is_alias):
    taken = url.rsplit("/", 1)[1] + suffix
    ask(
        "PUT", f"{url}x" if is_alias else url + suffix, {"aliases": {taken: {}} if is_alias else {}}
    )
    before = ask("GET", f"{url}*")
    for attempt in (writer.check_target, writer.remove, lambda url: load(url, new.tables)):
        with pytest.raises(PlacerError, match=f"{taken} that placer did not make"):
            attempt(url)
    assert ask("GET", f"{url}*") == before


def test_indexes_with_similar_names_are_left_alone(url, old, new):
    lookalike = f"{url}-photos-2020010100000012345678"
    ask("PUT", lookalike)
    load(f"{url}-b", old.tables)
    load(url, new.tables, keep_previous=False)
    writer.remove(url)
    assert (served(f"{url}-b"), generations(url)) == (old.answers, 2)
    assert ask("GET", lookalike)


def test_a_rollback_whose_answer_is_lost_happens_once(relay, url, old, new):
    load(url, old.tables)
    load(url, new.tables)
    answered = count()

    def lose_first_answer(request):
        outcome = request.forward()
        return outcome if next(answered) else HANG_UP

    relay.on("_aliases", lose_first_answer)
    writer.roll_back(relay.to(url))
    assert (served(url), generations(url)) == (old.answers, 2)
