import io
import json
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgb
from PIL import Image
from playwright.sync_api import expect
from scipy.spatial.distance import pdist, squareform

from tests.page.driving import (
    MAP,
    button,
    download,
    drag,
    drop,
    expect_layers,
    expect_plot,
    lasso,
    open_job,
    pixel_of,
    records,
    shown_job,
    three_groups,
    wait_for_map,
)
from tsne_plots.options import CLASS_COLORS

X, GROUPS = three_groups()
MARKUP = "<img src=x onerror=alert(1)>"
KINDS = [MARKUP, "=猫\n1", "plain"]
IDS = [10**18 + n for n in range(90)]
# PCA puts the groups at the corners of a triangle, whatever becomes of t-SNE's tuning.
LABELLED = {
    "algorithm": "pca",
    "data": X.tolist(),
    "ids": IDS,
    "labels": {"kind": [KINDS[g] for g in GROUPS], "age": list(range(90))},
}
TABLE = "name;a;b;c;shelf\n" + "".join(f"r{n};{a};{b};{c};{n % 2}\n" for n, (a, b, c) in enumerate(X))


def test_one_button_shows_the_digits_beside_pca(page, service):
    button(page, "Try it on handwritten digits").press("Enter")
    wait_for_map(page)

    expect_layers(page, [1797])
    expect_layers(page, [1797], "#pca-panel .scatter")
    screen = np.asarray(Image.open(io.BytesIO(page.locator(MAP).screenshot())).convert("RGB")) / 255
    for color in CLASS_COLORS[:10]:
        assert (np.abs(screen - to_rgb(color)).max(axis=2) < 0.12).sum() > 50
    page.get_by_label("PCA beside it").uncheck()
    expect_plot(page, "layout.width > 600")
    quality = shown_job(page, service)["quality"]
    trust = page.get_by_role("row", name="Trustworthiness").get_by_role("cell")
    assert [float(text) for text in trust.all_inner_texts()] == pytest.approx(
        [quality["trustworthiness"], quality["pca"]["trustworthiness"]], abs=0.0051
    )
    assert all(request.url.startswith(service.url) for request in page.requested)
    assert "script-src 'self' 'unsafe-eval';" in service.http.get("/").headers["Content-Security-Policy"]


def test_a_dropped_file_is_corrected_mapped_and_repeated_with_curl(page, service, tmp_path):
    drop(page, "it's $mine.csv", TABLE)
    expect(page.locator("#dialect")).to_contain_text("separated by semicolons")
    expect(page.locator("#facts")).to_have_text("90 rows × 4 features")
    page.locator("#columns").get_by_label("shelf").select_option("Label")
    expect(page.locator("#facts")).to_have_text("90 rows × 3 features")
    page.get_by_label("Perplexity").fill("7")
    page.get_by_label("Perplexity").press("Enter")
    wait_for_map(page)

    job = shown_job(page, service)
    result = service.http.get(job["links"]["result"]).json()
    assert job["params"]["perplexity"] == 7
    assert result["labels"]["shelf"] == [0, 1] * 45
    assert json.loads(download(page, "JSON")) == result
    page.get_by_label("Colour by").select_option("shelf")
    assert b">shelf</text>" in download(page, "SVG")

    if not shutil.which("curl"):
        pytest.skip("curl is not installed")
    (tmp_path / "it's $mine.csv").write_text(TABLE)
    answer = subprocess.check_output(page.locator("#curl").text_content(), shell=True, cwd=tmp_path)
    assert json.loads(answer)["result"] == result


def test_a_table_with_no_header_is_corrected_and_given_a_second_file(page):
    drop(
        page,
        "bare.txt",
        "".join(f"{a} {b} {c} {group}\n" for (a, b, c), group in zip(X, GROUPS, strict=True)),
    )
    page.locator("#metadata").set_input_files({"name": "ids", "mimeType": "", "buffer": TABLE.encode()})
    expect(page.locator("#columns").get_by_label("shelf")).to_have_value("label")

    page.locator("#columns").get_by_label("column_3").select_option("Label")

    expect(page.locator("#facts")).to_have_text("90 rows × 3 features")


def test_a_table_of_distances_can_be_mapped_either_way(page, service):
    def mapped_metric(button_name):
        earlier = page.url
        button(page, button_name).click()
        expect(page).not_to_have_url(earlier)
        wait_for_map(page)
        return shown_job(page, service)["params"]["metric"]

    names = [f"r{n}" for n in range(len(X))]
    table = pd.DataFrame(squareform(pdist(X)), names, names).to_csv()
    metric = page.get_by_label("Distance")
    drop(page, "distances.csv", table)
    expect(page.locator("#dialect")).to_contain_text("read as distances")
    assert mapped_metric("Make the map") == "precomputed"
    assert mapped_metric("Run again") == "precomputed"
    metric.select_option("euclidean")
    assert mapped_metric("Run again") == "euclidean"

    page.goto(service.url)
    drop(page, "distances.csv", table)
    expect(page.locator("#dialect")).to_contain_text("read as distances")
    metric.select_option("euclidean")
    expect(page.locator("#dialect")).not_to_contain_text("read as distances")
    assert mapped_metric("Make the map") == "euclidean"
    assert "metric=euclidean" in page.locator("#curl").text_content()
    assert mapped_metric("Run again") == "euclidean"


def test_a_bad_file_shows_the_apis_message_and_can_be_mended(page, service):
    damaged = TABLE.replace(str(X[40, 1]), "")
    page.locator("#file").set_input_files({"name": "gap.csv", "mimeType": "", "buffer": damaged.encode()})

    detail = service.http.post("/v1/jobs", content=damaged).json()["detail"]
    expect(page.locator("#problem p")).to_have_text(detail)
    page.get_by_label("missing").select_option("drop")
    expect(page.locator("#problem")).to_be_hidden()
    button(page, "Make the map").click()
    expect_layers(page, [89])


def test_a_map_is_explored_and_users_text_stays_text(page, service):
    job = open_job(page, service, json={**LABELLED, "name": MARKUP})
    embedding = np.array(job["result"]["embedding"])
    page.mouse.move(*pixel_of(page, embedding[3]))
    expect(page.locator("#tooltip")).to_contain_text(f"{IDS[3]}kind {MARKUP}age 3")
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    assert page.locator("main img").count() == 0
    page.mouse.down()
    page.mouse.up()
    expect(page.locator("#selection li")).to_contain_text([str(IDS[3])])

    page.get_by_label("Find").fill(str(IDS[41]))
    expect_plot(page, f"data[1]?.x[0] === Math.fround({embedding[41, 0]})")
    page.get_by_label("Find").fill("nobody")
    expect(page.locator("#selection")).to_contain_text("No row matches.")

    corners = np.array([pixel_of(page, point) for point in embedding[GROUPS == 1]])
    lasso(page, *corners.min(axis=0) - 3, *corners.max(axis=0) + 3)
    selected = records(download(page, "Download them"))
    assert [(int(row["id"]), row["kind"]) for row in selected] == [(id, "'=猫\n1") for id in IDS[1::3]]

    button(page, "Clear").click()
    page.locator("#legend").get_by_role("button", name=MARKUP).press("Space")
    expect_layers(page, [60])
    page.get_by_label("Colour by").select_option("age")
    expect(page.locator("#legend")).to_have_text("089")
    expect_plot(page, "new Set(data[0].marker.color).size === 48")
    page.get_by_label("Colour by").select_option("Neighbours kept")
    expect_plot(page, "new Set(data[0].marker.color).size <= 11")

    page.get_by_role("link", name="Your maps").click()
    expect(page.get_by_role("link", name=MARKUP).first).to_have_attribute("href", f"#/jobs/{job['id']}")


def test_a_narrow_window_fits_and_the_map_moves_by_keyboard_and_mouse(page, service):
    page.set_viewport_size({"width": 360, "height": 740})
    open_job(page, service, json=LABELLED)
    left, right = page.locator(MAP).evaluate("plot => plot.layout.xaxis.range")
    width = "(layout.xaxis.range[1] - layout.xaxis.range[0])"

    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.locator(MAP).press("+")
    expect_plot(page, f"{width} < {0.7 * (right - left)}")
    page.locator(MAP).press("0")
    page.locator(MAP).press("ArrowRight")
    expect_plot(page, f"{width} > {0.99 * (right - left)} && layout.xaxis.range[0] > {left + 1}")
    x, y = pixel_of(page, (0, 0))
    drag(page, (x, y), (x + 50, y), (x + 100, y))
    expect_plot(page, f"layout.xaxis.range[0] < {left}")


def test_a_map_is_run_again_in_3d_without_an_upload_and_rotated(page, service):
    first = open_job(page, service, json=LABELLED)
    page.get_by_label("Algorithm").select_option("t-SNE")
    page.get_by_label("Dimensions").select_option("3-D")
    page.get_by_label("Perplexity").fill("12")
    button(page, "Run again").click()
    expect(page.locator("#facts")).to_contain_text("t-SNE in 3-D · perplexity 12")
    wait_for_map(page)

    assert shown_job(page, service)["parent_id"] == first["id"]
    height = page.locator(MAP).evaluate("plot => plot.layout.scene.camera.eye.z")
    page.locator(MAP).press("ArrowUp")
    expect_plot(page, f"layout.scene.camera.eye.z > {height + 0.1}")

    # Whatever is drawn in the first class's colour must be caught by a loop round just those pixels.
    box = page.locator(MAP).bounding_box()
    for kind in KINDS[1:]:
        page.locator("#legend").get_by_role("button", name=kind.split()[0]).click()
    expect_layers(page, [30])
    wait_for_map(page)
    screen = np.asarray(Image.open(io.BytesIO(page.screenshot(clip=box))).convert("RGB")) / 255
    rows, columns = np.nonzero(np.abs(screen - to_rgb(CLASS_COLORS[0])).max(axis=2) < 0.03)
    lasso(
        page, box["x"] + columns.min(), box["y"] + rows.min(), box["x"] + columns.max(), box["y"] + rows.max()
    )
    expect(page.locator("#selection strong")).to_have_text("30 rows selected")


def test_new_rows_are_placed_and_the_strange_one_is_marked(page, service):
    open_job(page, service, json={"data": X.tolist(), "algorithm": "pca"})

    drop(page, "narrow.json", json.dumps(X[:4, :2].tolist()))
    expect(page.locator("#problem")).to_contain_text("3 features")
    page.go_back()
    wait_for_map(page)
    drop(page, "new.json", json.dumps([*X[:4].tolist(), [-90, 200, 90]]))

    expect(page.locator("#placed p")).to_have_text("5 new rows: 1 unlike any in the map, marked ✕.")
    expect_layers(page, [90, 4, 1])
    button(page, "Select the strange ones").click()
    assert [(row["row"], row["is_outlier"]) for row in records(download(page, "Download it"))] == [
        ("5", "true")
    ]


def test_the_map_forms_with_progress_until_it_is_canceled(page, service):
    job = service.http.post("/v1/jobs?max_iter=100000", json=three_groups(6000)[0].tolist()).json()
    page.goto(f"{service.url}/#/jobs/{job['id']}")

    expect_layers(page, [5000])
    expect(page.locator("#footnote")).to_contain_text("a sample of 5,000 rows")
    expect(page.locator("#eta")).to_have_text(re.compile(r"\d+%"))
    button(page, "Cancel").click()

    expect(page.locator("#ended")).to_contain_text("canceled")
    assert shown_job(page, service)["status"] == "canceled"
    page.once("dialog", lambda confirmation: confirmation.accept())
    button(page, "Delete").click()
    page.wait_for_url("**/#/")
    page.go_back()
    expect(page.locator("#problem p")).to_have_text(service.http.get(job["links"]["self"]).json()["detail"])


def test_a_large_map_says_that_it_is_a_sample_and_selects_from_all_rows(page, service):
    open_job(page, service, json={"data": three_groups(60_000)[0].tolist(), "algorithm": "pca"})

    expect(page.locator("#footnote")).to_contain_text("Showing a sample: 50,000 of 60,000 points")
    box = page.locator(MAP).bounding_box()
    lasso(page, box["x"] + 2, box["y"] + 2, box["x"] + box["width"] - 2, box["y"] + box["height"] - 2)
    expect(page.locator("#selection strong")).to_have_text("60,000 rows selected")
    button(page, "Clear").click()
    page.locator(MAP).evaluate("plot => plot.focus()")
    for key in "+++":
        page.keyboard.press(key)
    expect(page.locator("#footnote")).not_to_contain_text("sample")


def test_it_asks_for_a_key_until_it_gets_the_right_one(page, start_stack):
    stack = start_stack(workers=0, api_keys="secret")
    stack.http.post("/v1/jobs?name=Mine", json=X.tolist(), headers={"Authorization": "Bearer secret"})
    page.goto(stack.url)

    page.get_by_label("API key").fill("wrong")
    page.keyboard.press("Enter")
    detail = stack.http.get("/v1/jobs", headers={"Authorization": "Bearer wrong"}).json()["detail"]
    expect(page.get_by_role("dialog")).to_contain_text(detail)
    page.get_by_label("API key").fill("secret")
    page.keyboard.press("Enter")

    page.get_by_role("link", name="Mine").press("Enter")
    expect(page.locator("#stage")).to_have_text("Waiting for a worker")


def test_the_page_colours_by_the_label_that_the_job_names(page, service):
    rows = "".join(f"note {n},{'uv'[n % 2]},{n / 7},{n % 5}.5,{n % 7}.5\n" for n in range(60))
    params = {"algorithm": "pca", "wait": 60, "label_columns": "text,topic,price"}
    job = open_job(page, service, content=f"text,topic,price,p,q\n{rows}", params=params)

    assert (job["input"]["color_column"], job["input"]["scale_columns"]) == ("topic", ["price"])
    expect(page.locator("#color")).to_have_value("topic")
    page.locator("#color").select_option("price")
    expect(page.locator("#legend .ramp")).to_be_visible()
