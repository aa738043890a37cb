"""`align_to` keeps what the earlier map was asked for."""

import numpy as np
import pytest

from tests.api.calls import fit, npy

ROWS = np.random.default_rng(0).normal(size=(260, 6))
ASKED = {
    "metric": "cosine",
    "perplexity": [10, 40],
    "standardize": True,
    "pca_components": 4,
    "n_components": 3,
}


@pytest.fixture(scope="module")
def old_map(service):
    return fit(service.http, json={"data": ROWS[:200].tolist(), **ASKED, "init": "random", "ttl": "forever"})


def refit(http, earlier, rows=ROWS, **params):
    return fit(http, json={"data": rows.tolist(), "align_to": earlier["id"], **params})


def test_what_is_not_given_comes_from_the_map_through_any_number_of_refits(http, old_map):
    job = refit(http, refit(http, old_map, ROWS[:230], dof=0.8))
    assert job["given"] == {**ASKED, "dof": 0.8}
    assert job["params"] | job["given"] == job["params"]
    assert job["expires_at"] is None
    assert job["warnings"] == []


def test_what_was_left_to_auto_is_settled_anew(http):
    small = fit(http, content=npy(ROWS[:40]))
    assert (small["params"]["perplexity"], refit(http, small)["params"]["perplexity"]) == (13, 30)


@pytest.mark.parametrize(
    "params", [{}, {"metric": "euclidean", "pca_components": "none", "ttl": 60}, {"algorithm": "pca"}]
)
def test_a_refits_params_make_the_same_map_again(http, old_map, params):
    job = refit(http, old_map, **params)
    assert all(job["params"][name] == params[name] for name in params.keys() - {"ttl"})
    assert (job["expires_at"] is None) == ("ttl" not in params)
    assert fit(http, json={"data": ROWS.tolist(), **job["params"]})["result"] == job["result"]


def test_a_refusal_of_an_inherited_option_says_how_to_undo_it(http, old_map):
    params = {"align_to": old_map["id"], "metric": "hamming", "wait": 60}
    for name, value in (("standardize", "false"), ("pca_components", "none")):
        assert (
            f"send {name}={value}" in http.post("/v1/jobs", params=params, content=npy(ROWS)).json()["detail"]
        )
        params[name] = value
    assert http.post("/v1/jobs", params=params, content=npy(ROWS)).json()["status"] == "succeeded"


def test_sending_only_the_new_rows_is_not_passed_over_in_silence(http, old_map):
    (warning,) = refit(http, old_map, ROWS[195:])["warnings"]
    assert (warning["code"], "Only 5 of the earlier map's 200" in warning["message"]) == (
        "most_rows_gone",
        True,
    )
    refusal = http.post("/v1/jobs", params={"align_to": old_map["id"]}, content=npy(ROWS[200:])).json()
    assert "Send all the rows" in refusal["detail"]
