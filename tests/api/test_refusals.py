import numpy as np
import pytest

from tests.api.calls import ROWS, csv, fields_of, npy, problem

DATA = ROWS.tolist()
MULTIPART = {"Content-Type": "multipart/form-data; boundary=x"}
PART = b'--x\r\nContent-Disposition: form-data; name="file"\r\n\r\n1,2\r\n'
REFUSALS = {
    "nothing": ({}, 422, "no_data", "no data"),
    "parameters alone": ({"json": {"perplexity": 5}}, 422, "no_data", "no data"),
    "a misnamed part": ({"files": {"upload": npy(ROWS)}}, 422, "no_data", "`file`"),
    "a misnamed key": ({"json": {"X": "1,2"}}, 422, "no_data", "`data`"),
    "two files": ({"files": [("file", b"1"), ("file", b"2")]}, 422, "invalid_parameter", "several"),
    "data and data_from": ({"json": {"data": DATA, "data_from": "a"}}, 422, "invalid_parameter", "data_from"),
    "a typo in the query": ({"params": {"perplexty": 5}}, 422, "unknown_parameter", "'perplexity'?"),
    "a typo in json": ({"json": {"data": DATA, "metirc": None}}, 422, "unknown_parameter", "'metric'?"),
    "a typo in a form": (
        {"files": {"file": npy(ROWS)}, "data": {"n_component": 2}},
        *(422, "unknown_parameter", "'n_components'?"),
    ),
    "two values": (
        {"json": {"data": DATA, "dof": 1}, "params": {"dof": 2}},
        *(422, "invalid_parameter", "twice"),
    ),
    "two ways to read": (
        {"json": {"data": DATA, "missing": "drop"}, "params": {"missing": "mean"}},
        *(422, "invalid_parameter", "missing"),
    ),
    "a perplexity too large": ({"json": {"data": DATA, "perplexity": 50}}, 422, "invalid_parameter", "39"),
    "too long a wait": ({"json": {"data": DATA, "wait": 61}}, 422, "invalid_parameter", "0 to 60"),
    "too long a key": ({"headers": {"Idempotency-Key": "k" * 256}}, 422, "invalid_parameter", "255"),
    "too many rows": ({"content": npy(np.zeros((1001, 1)))}, 422, "too_many_rows", "TSNE_MAX_ROWS"),
    "multipart without its end": ({"content": PART, "headers": MULTIPART}, 400, "malformed_body", "boundary"),
    "no multipart at all": ({"content": csv(ROWS), "headers": MULTIPART}, 400, "malformed_body", "boundary"),
    "too many parts": ({"files": [("n", b"")] * 201}, 400, "malformed_body", "200"),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_a_bad_request_is_explained_and_stores_nothing(tight, case):
    request, status, code, hint = REFUSALS[case]
    before = tight.redis.dbsize()
    assert hint in problem(tight.http.post("/v1/jobs", **request), status, code)["detail"]
    assert tight.redis.dbsize() == before


def test_every_bad_parameter_is_named_at_once(http):
    response = http.post("/v1/jobs", json={"data": DATA, "n_components": 4, "metric": "l7", "ttl": 0})
    assert set(fields_of(problem(response, 422, "invalid_parameter"))) == {"n_components", "metric", "ttl"}


def test_a_bad_value_is_located(http):
    rows = ROWS.copy()
    rows[7, 2] = np.inf
    (error,) = problem(http.post("/v1/jobs", content=npy(rows)), 422, "invalid_data")["errors"]
    assert (error["field"], error["row"], error["column"]) == ("data", 7, 2)


@pytest.mark.parametrize("route", ["", "/result", "/preview", "/plot"])
def test_reading_ignores_no_parameter_either(http, finished, route):
    problem(http.get(f"/v1/jobs/{finished['id']}{route}?colour=red"), 422, "unknown_parameter")


def test_routing_errors_are_problems_too(http):
    problem(http.get("/v2/jobs"), 404, "not_found")
    problem(http.get("/v1/jobs/*"), 404, "job_not_found")
    response = http.put("/v1/jobs")
    problem(response, 405, "method_not_allowed")
    assert response.headers["Allow"] == "GET, HEAD, OPTIONS, POST"


def test_so_is_what_the_server_refuses_before_any_route(http):
    problem(http.post("/v1/jobs", params={"columns": "a," * 5000}), 414, "url_too_long")
    problem(http.get("/v1/jobs", headers={"Cookie": "a" * 10_000}), 431, "headers_too_large")
    problem(http.get("/v1/jobs", headers={"Expect": "much"}), 400, "malformed_request")
