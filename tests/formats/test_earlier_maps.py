"""What a file's reading takes from its request and from earlier maps, through the real service."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.spatial.distance import pdist, squareform

from tsne_cli.main import main

POINTS = np.random.default_rng(0).normal(size=(40, 3)).round(3)
NAMES = [f"s{n}" for n in range(40)]
DISTANCES = pd.DataFrame(squareform(pdist(POINTS)), NAMES, NAMES).to_csv()
FRAME = pd.DataFrame(POINTS, columns=list("pqr")).assign(tag=NAMES, year=2000, noise=7)


def submit(service, content, path="/v1/jobs", **params):
    response = service.http.post(path, params={"wait": 60, **params}, content=content)
    assert response.status_code in (200, 201), response.text
    return response.json()


def test_distances_choose_the_metric_unless_one_is_given(service, tmp_path):
    job = submit(service, DISTANCES)
    assert (job["params"]["metric"], job["input"]["distances"]) == ("precomputed", True)
    assert submit(service, None, data_from=job["id"], dry_run=True)["params"]["metric"] == "precomputed"
    form = service.http.post(
        "/v1/jobs?dry_run=true", files={"file": DISTANCES.encode()}, data={"metric": "cosine"}
    )
    assert (form.json()["params"]["metric"], form.json()["input"]["distances"]) == ("cosine", False)

    (tmp_path / "d.csv").write_text(DISTANCES)
    arguments = ["embed", str(tmp_path / "d.csv"), "-o", str(tmp_path / "map.npy")]
    assert CliRunner().invoke(main, arguments, env={"TSNE_URL": None}).exit_code == 0
    np.testing.assert_array_equal(np.load(tmp_path / "map.npy"), np.float32(job["result"]["embedding"]))


def test_a_services_answer_may_carry_parameters(service):
    body = {"model": "m", "embeddings": POINTS.tolist(), "perplexity": 7}
    assert submit(service, json.dumps(body), dry_run=True)["params"]["perplexity"] == 7


def test_a_gap_in_a_new_row_is_filled_from_the_map(service):
    path = f"/v1/jobs/{submit(service, FRAME[list('pqr')].to_csv(index=False))['id']}/transform"

    def first_place(content):
        result = submit(service, content, path, missing="mean")["result"]
        return [*result["embedding"][0], result["novelty"][0]]

    expected = first_place(f"p,q,r\n0.5,0.25,{POINTS[:, 2].mean()}\n")
    for content in (
        "p,q,r\n0.5,0.25,\n",
        "r,p,q\nNA,0.5,0.25\n99,1,1\n",
        "0.5,0.25,\n",
        '[{"p": 0.5, "q": 0.25}]',
    ):
        assert first_place(content) == pytest.approx(expected, abs=1e-4)


def test_refits_read_their_files_as_the_first_map_did(service):
    with_gap = FRAME.assign(p=FRAME["p"].where(FRAME.index > 0))
    reading = {"id_column": "tag", "label_columns": "year", "exclude_columns": "noise", "missing": "drop"}
    first = submit(service, with_gap.to_csv(index=False), **reading)
    second = submit(
        service, json.dumps({"data": json.loads(with_gap.to_json(orient="records")), "align_to": first["id"]})
    )
    third = submit(service, with_gap.drop(columns="noise").to_csv(index=False), align_to=second["id"])
    for job in (second, third):
        read = [
            job["input"][key] for key in ("id_column", "label_columns", "feature_columns", "dropped_rows")
        ]
        assert read == ["tag", ["year"], list("pqr"), [0]]
    other = submit(
        service,
        FRAME.to_csv(index=False),
        align_to=first["id"],
        label_columns="noise",
        missing="error",
        dry_run=True,
    )
    assert (other["input"]["label_columns"], other["input"]["missing"]) == (["noise"], "error")
