import gzip
import json
import socket
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection, HTTPResponse

import numpy as np
import pytest

from tests.api.calls import ROWS, WAIT, csv, npy, problem, queue
from tests.stack import wait_for
from tsne_api.capacity import Capacity
from tsne_api.http.problems import Problem
from tsne_jobs.settings import Settings

MIB = 2**20
LARGE = npy(np.random.default_rng(0).normal(size=(100, 2000)))


@contextmanager
def unfinished_post(stack, header, start=b"", path="/v1/jobs"):
    with socket.create_connection(("127.0.0.1", stack.settings["port"]), timeout=30) as connection:
        connection.sendall(f"POST {path} HTTP/1.1\r\nHost: localhost\r\n{header}\r\n\r\n".encode() + start)
        yield connection


def answer_on(connection):
    with HTTPResponse(connection) as response:
        response.begin()
        return response.status, json.load(response)["code"]


def uploads_in(stack):
    return list(stack.spool.glob("*/tsne-upload-*"))


def test_a_body_past_the_limit_is_refused_before_it_is_sent(tight):
    with unfinished_post(tight, f"Content-Length: {4 * MIB + 1}") as connection:
        assert answer_on(connection) == (413, "too_large")


def test_a_bad_query_is_refused_before_the_body_is_sent(tight):
    with unfinished_post(tight, f"Content-Length: {MIB}", path="/v1/jobs?metric=l7") as connection:
        assert answer_on(connection) == (422, "invalid_parameter")


def test_a_client_that_sends_all_before_it_reads_gets_the_refusal_and_keeps_its_connection(tight):
    with closing(HTTPConnection("127.0.0.1", tight.settings["port"], timeout=30)) as connection:
        for _ in range(2):
            connection.request("POST", "/v1/jobs", bytes(20 * MIB))
            assert json.load(connection.getresponse())["code"] == "too_large"


@pytest.mark.parametrize("chunked", [False, True])
def test_a_body_may_reach_the_limit_but_not_pass_it(tight, chunked):
    def post(size):
        body = json.dumps(ROWS.tolist()).encode().ljust(size)
        return tight.http.post("/v1/jobs?dry_run=true", content=[body] if chunked else body)

    assert post(4 * MIB).status_code == 200
    assert "TSNE_MAX_BODY_BYTES" in problem(post(4 * MIB + 1), 413, "too_large")["detail"]
    assert not uploads_in(tight)


def test_a_file_that_inflates_past_the_limit_is_refused(tight):
    problem(tight.http.post("/v1/jobs", content=gzip.compress(b"1,2\n" * 3 * MIB)), 413, "too_large")


@pytest.mark.parametrize(
    ("header", "start"),
    [
        ("Content-Length: 9999", csv(ROWS)),
        (f"Content-Length: {4 * MIB}", LARGE),
        ("Transfer-Encoding: chunked", b"%x\r\n%b\r\n" % (len(LARGE), LARGE)),
        ("Transfer-Encoding: chunked", b"9\r\n1,2\n3,4\n5,6\n"),
        (f"Content-Length: {4 * MIB}\r\nContent-Type: multipart/form-data; boundary=x", b"--x\r\n"),
    ],
    ids=["small", "large", "chunked", "bad chunk", "multipart"],
)
def test_a_cut_off_upload_leaves_nothing(tight, header, start):
    before = tight.redis.dbsize()
    with unfinished_post(tight, header, start) as connection:
        connection.shutdown(socket.SHUT_WR)
        assert answer_on(connection) == (400, "incomplete_body")
    assert tight.redis.dbsize() == before
    assert not uploads_in(tight)


def test_uploads_in_progress_are_bounded_and_keep_no_small_job_out(tight):
    with ExitStack() as uploads:
        for _ in range(2):
            uploads.enter_context(unfinished_post(tight, f"Content-Length: {4 * MIB}", LARGE))
        wait_for(lambda: len(uploads_in(tight)) == 2)
        refusal = problem(tight.http.post("/v1/jobs", content=LARGE), 503, "too_many_uploads")
        assert "TSNE_MAX_CONCURRENT_UPLOADS" in refusal["detail"]
        queue(tight.http)
    wait_for(lambda: not uploads_in(tight))
    wait_for(lambda: tight.http.post("/v1/jobs", content=LARGE).status_code == 202)


def test_more_uploads_than_turns_wait_for_one(tight):
    with ThreadPoolExecutor(5) as pool:
        responses = pool.map(lambda _: tight.http.post("/v1/jobs", content=LARGE), range(5))
        assert [response.status_code for response in responses] == [202] * 5


def test_turns_run_out_for_large_work_and_remain_for_small():
    capacity = Capacity(Settings(max_concurrent_uploads=1, max_read_seconds=0.01))
    with ExitStack() as turns:
        turns.enter_context(capacity.turn("drawing", large=True))
        turns.enter_context(capacity.turn("drawing", large=False))
        with pytest.raises(Problem, match="busy drawing"):
            turns.enter_context(capacity.turn("drawing", large=True))


def test_the_wait_for_another_picture_has_a_limit():
    capacity = Capacity(Settings(max_read_seconds=0.01))
    with capacity.canvas(), pytest.raises(Problem, match="another picture"), capacity.canvas():
        pass


def test_an_owners_queue_is_bounded(tight):
    for _ in range(5):
        queue(tight.http)
    problem(tight.http.post("/v1/jobs", content=npy(ROWS)), 429, "queue_full")


def test_past_the_most_waiters_a_poll_is_refused_but_a_job_is_still_accepted(tight):
    links = queue(tight.http)["links"]
    with ThreadPoolExecutor(3) as pool:
        polls = as_completed([pool.submit(tight.http.get, links["self"], headers=WAIT) for _ in range(3)])
        problem(next(polls).result(), 429, "too_many_waiters")
        queue(tight.http, headers=WAIT)
        tight.http.post(links["cancel"])
        assert [poll.result().json()["status"] for poll in polls] == ["canceled"] * 2


def test_while_redis_is_silent_even_an_upload_is_turned_away_at_its_start(tight):
    redis = tight.part("redis")
    redis.suspend()
    try:
        with unfinished_post(tight, f"Content-Length: {4 * MIB}", LARGE[:MIB]) as connection:
            problem(tight.http.get("/v1/jobs"), 503, "redis_unavailable")
            assert answer_on(connection) == (503, "redis_unavailable")
        assert tight.http.get("/healthz").status_code == 200
    finally:
        redis.resume()
    queue(tight.http)
