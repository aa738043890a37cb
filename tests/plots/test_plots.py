import io
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from PIL import Image

from tsne_base.errors import InputError
from tsne_core.digits import DIGITS_CSV
from tsne_formats.output.result import Result
from tsne_plots import lettering
from tsne_plots.figure import draw_plot
from tsne_plots.options import CLASS_COLORS, NO_VALUE_COLOR, PlotOptions

SVG = "{http://www.w3.org/2000/svg}"


def points(n_rows, dimensions=2):
    return np.random.default_rng(0).normal(size=(n_rows, dimensions)).astype(np.float32)


def labelled(cells, name="kind"):
    return Result(points(len(cells)), labels={name: list(cells)})


def draw(result, format="svg", *, title=None, base=None, **options):
    return draw_plot(result, PlotOptions(format, **options), algorithm="tsne", title=title, base=base)


def texts(svg):
    return ["".join(text.itertext()) for text in ElementTree.fromstring(svg).iter(f"{SVG}text")]


def pixels_of(png, color):
    """Return a mask of the pixels in that colour, as a translucent point on white shows it."""
    image = np.asarray(Image.open(io.BytesIO(png)).convert("RGB"), np.int16)
    return np.abs(image - np.int16(255 * np.array(to_rgb(color)))).max(axis=2) < 36


def test_the_service_draws_digits_beside_pca(service):
    job = service.http.post("/v1/jobs?wait=60&name=Digits", content=DIGITS_CSV.read_bytes()).json()

    svg = service.http.get(job["links"]["plot"], params={"format": "svg", "compare": "pca"})
    png = service.http.get(job["links"]["plot"], params={"color": "point_quality"})

    recalls = [job["quality"]["neighbor_recall"], job["quality"]["pca"]["neighbor_recall"]]
    captions = {f"keeps {recall:.0%} of nearest neighbours" for recall in recalls}
    assert set(texts(svg.content)) == {"Digits", "t-SNE", "PCA", "label", *"0123456789", *captions}
    assert png.headers["Content-Type"] == "image/png"
    assert min(Image.open(io.BytesIO(png.content)).size) >= 1500


@pytest.mark.parametrize("dimensions", [2, 3])
def test_each_class_is_drawn_where_it_lies_in_its_own_colour(dimensions):
    embedding = points(400, dimensions)
    embedding[200:, 0] += 20
    png = draw(Result(embedding, labels={"side": ["left"] * 200 + ["right"] * 200}), "png")

    left, right = (np.median(np.nonzero(pixels_of(png, color))[1]) for color in CLASS_COLORS[:2])

    assert right - left > 400


def test_points_are_sized_to_their_number():
    def ink_of_a_lone_point(n_rows):
        embedding = points(n_rows)
        embedding[0] = (40, 0)
        ink = pixels_of(draw(Result(embedding), "png"), CLASS_COLORS[0])
        return ink[:, ink.shape[1] * 3 // 4 :].sum()

    assert ink_of_a_lone_point(100) > 10 * ink_of_a_lone_point(20_000) > 0


def test_users_text_stays_text():
    names = ["$5 to $10", r"$\frac{$", "_underscore", "<script>alert(1)</script>", "猫", "a & b"]

    svg = draw(labelled([*names, "bell\a\nline"], name="$x^$"), title="费用 $_$")

    assert {*names, "bell  line", "$x^$", "费用 $_$"} <= set(texts(svg))
    assert b"<script" not in svg


def test_chinese_labels_differ_in_a_png():
    assert draw(labelled("猫"), "png") != draw(labelled("狗"), "png")


def test_characters_that_no_font_has_are_spelled_out(monkeypatch):
    bundled = {lettering.BUNDLED_FAMILY: lettering._installed_fonts()[lettering.BUNDLED_FAMILY]}
    monkeypatch.setattr(lettering, "_installed_fonts", lambda: bundled)

    assert draw(labelled(["猫 é"]), "png") == draw(labelled(["<732B> é"]), "png")
    assert "猫 é" in texts(draw(labelled(["猫 é"])))


def test_500_classes_get_a_legend_of_the_largest(service):
    names = [f"第{n}类 $^$" for n in [*range(500), *range(470, 500)]]
    request = {"data": points(530).tolist(), "labels": names, "algorithm": "pca"}
    plot = service.http.post("/v1/jobs?wait=60", json=request).json()["links"]["plot"]

    svg = service.http.get(plot, params={"format": "svg"})

    assert texts(svg.content)[-32:] == [*names[500:], "and 470 more;", "colours repeat"]


def test_a_million_points_make_a_small_svg():
    svg = draw(labelled([0, 1] * 500_000))

    assert len(svg) < 4_000_000
    assert len(list(ElementTree.fromstring(svg).iter(f"{SVG}image"))) == 1


def test_numbers_lie_on_a_scale_unless_they_name_classes():
    ages = labelled(range(100, 200), name="age")

    assert "colours repeat" not in texts(draw(ages))
    assert "colours repeat" in texts(draw(ages, color_as="classes"))
    assert texts(draw(labelled(["type 10", None, "type 2"])))[2:] == ["type 2", "type 10", "no value"]


def test_placed_rows_lie_on_their_map_with_the_strange_ones_marked():
    placed = Result(points(5), novelty=np.linspace(0, 1, 5), is_outlier=np.arange(5) == 4)

    svg = draw(placed, color="novelty", base=points(300))

    assert {"novelty", "unlike the map's rows"} <= set(texts(svg))
    assert svg.count(NO_VALUE_COLOR.encode()) >= 300


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("rows", [[0], [1, 1, 1], [1, np.nan, 2]], ids=["one", "equal", "dropped"])
def test_degenerate_maps_are_drawn(rows, dimensions):
    embedding = np.repeat(np.float32(rows)[:, None], dimensions, axis=1)
    svg = draw(Result(embedding, labels={"x": [2.5] * len(rows)}), color_as="numbers")

    assert len(list(ElementTree.fromstring(svg).iter(f"{SVG}use"))) >= np.isfinite(rows).sum()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"color": "knid"}, r"no column 'knid'.*\['kind', 'none'\]"),
        ({"color_as": "numbers"}, "does not hold numbers"),
        ({"color": "none", "color_as": "classes"}, "needs a label column"),
        ({"compare": "pca"}, "no PCA map"),
    ],
)
def test_what_cannot_be_drawn_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        draw(labelled("abc"), **options)


def test_threads_get_the_same_bytes():
    results = [labelled(["猫", f"${n}$"]) for n in range(4)]
    alone = list(map(draw, results))

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(draw, results)) == alone
