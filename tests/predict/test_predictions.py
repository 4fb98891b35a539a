"""Metrics, weights, radius, centroids, regression, scaling and JSON."""

import json

import numpy as np
import pytest
from helpers import EXACT_INDEXES, METRICS, failure, lines, output, solve, training_input
from sklearn import neighbors, preprocessing

RNG = np.random.default_rng(5)
POINTS, QUERIES = np.split(RNG.standard_normal((500, 4)) * [1, 10, 0.1, 3] + 5, [400])
LABELS, TARGETS = RNG.integers(1, 4, 400), RNG.standard_normal(400)
WEIGHTS = [
    ({}, "uniform"),
    ({"weights": "inverse"}, "distance"),
    ({"weights": "inverse", "offset": 0.5}, lambda d: 1 / (d + 0.5)),
    ({"weights": "gaussian", "sigma": 2.0}, lambda d: np.exp(-(d**2) / 8)),
    ({"weights": "gaussian"}, lambda d: np.exp(-(d**2) / (2 * d[:, -1:] ** 2))),
]


def our_predictions(outcomes, k, **options):
    text = training_input(POINTS.tolist(), outcomes.tolist(), QUERIES.tolist(), k)
    answers = {solve(text, index=index, **options) for index in EXACT_INDEXES}
    assert len(answers) == 1
    return np.array(answers.pop().split(), float)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(("options", "weights"), WEIGHTS)
def test_votes_and_means_equal_scikit_learns(metric, options, weights):
    voted = neighbors.KNeighborsClassifier(7, weights=weights, metric=metric).fit(POINTS, LABELS)
    assert (our_predictions(LABELS, 7, metric=metric, **options) == voted.predict(QUERIES)).all()
    averaged = neighbors.KNeighborsRegressor(7, weights=weights, metric=metric).fit(POINTS, TARGETS)
    assert our_predictions(TARGETS, 7, metric=metric, regress=True, **options) == pytest.approx(
        averaged.predict(QUERIES), abs=1e-13
    )


@pytest.mark.filterwarnings("ignore:Outlier label")
@pytest.mark.parametrize("metric", METRICS)
def test_radius_equals_scikit_learns(metric):
    expected = (
        neighbors.RadiusNeighborsClassifier(1.5, metric=metric, outlier_label=0)
        .fit(POINTS, LABELS)
        .predict(QUERIES)
    )
    assert 0 in expected
    assert (our_predictions(LABELS, 400, metric=metric, radius=1.5, none="0") == expected).all()


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_centroid_equals_scikit_learns(metric):
    expected = neighbors.NearestCentroid(metric=metric).fit(POINTS, LABELS).predict(QUERIES)
    assert (our_predictions(LABELS, 5, centroid=True, metric=metric) == expected).all()


@pytest.mark.parametrize(
    ("scale", "scaler"), [("minmax", preprocessing.MinMaxScaler), ("zscore", preprocessing.StandardScaler)]
)
def test_scaling_equals_scikit_learns(scale, scaler):
    fitted = scaler().fit(POINTS)
    model = neighbors.KNeighborsRegressor(5, weights=WEIGHTS[2][1]).fit(fitted.transform(POINTS), TARGETS)
    assert our_predictions(TARGETS, 5, regress=True, scale=scale, **WEIGHTS[2][0]) == pytest.approx(
        model.predict(fitted.transform(QUERIES))
    )


@pytest.mark.parametrize(
    ("arguments", "text", "answer"),
    [
        ("classify --weights gaussian --sigma 1", "2 1 2 1/0 1/1 2/1000", "2"),
        ("classify --weights gaussian --sigma 1", "3 1 3 1/-1 A/1 B/500 B/0", "B"),
        ("classify --weights gaussian --sigma 1e-100", "3 1 3 1/-1 A/2 B/0.5 B/0", "B"),
        ("classify --weights gaussian", "3 1 3 1/0 B/0 A/0 B/0", "B"),
        ("classify --weights inverse", "3 1 3 1/-1 A/1 B/1e30 B/0", "B"),
        ("classify --weights inverse", "3 1 3 1/0 B/1e-9 A/1e-9 A/0", "B"),
        ("regress --weights inverse", "3 1 3 1/0 4/0 2/1 100/0", "3"),
        ("regress", "3 1 3 1/0 0.1/1 0.1/2 0.1/0", "0.1"),
        ("regress", "3 1 3 1/0 1e20/1 3/2 -1e20/0", "1"),
        ("regress --radius 1", "1 1 1 2/0 4/1/1.5", "4/?"),
        ("classify --radius 5 --none nobody", "1 2 1 2/3 4 A/0 0/0 -0.001", "A/nobody"),
        ("classify --radius 0.5", "1 2 1 1/0.3 0.4 A/0 0", "A"),
        ("classify --radius 90000000", "1 2 1 1/90000000 1 A/0 0", "?"),
        ("closest --radius 1", "2 1/0/5/2/1/2/3/2", "the closest 1 points are:/0/the closest 0 points are:"),
        ("classify --scale zscore", "2 2 1 1/7 0 A/7 1 B/1e30 0.9", "B"),
        ("classify --centroid", "3 1 1 1/0 A/10 A/7 B/5.5", "A"),
        ("classify --centroid --metric manhattan", "4 1 1 1/0 A/1 A/20 A/4 B/2", "A"),
        ("classify -k 1", "3 1 3 1/0 B/1 A/2 A/0", "B"),
        ("classify --metric manhattan --radius -0", "2 1 1 1/1 A/0 B/0", "B"),
    ],
)
def test_extreme_weights_radii_and_centres(arguments, text, answer):
    assert output(*arguments.split(), stdin=lines(text)) == lines(answer)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("classify --index lsh --metric chebyshev", "--index lsh does not serve --metric chebyshev"),
        ("classify --index ball --split cycle", "--index ball has no such cuts"),
        ("classify --recall 0.5", "--recall needs --index lsh"),
        ("classify --sigma 1", "--sigma needs --weights gaussian"),
        ("classify --offset 1 --weights gaussian", "--offset needs --weights inverse"),
        ("classify --centroid -k 3", "-k has no meaning with --centroid"),
        ("classify --centroid --radius 3", "--radius has no meaning"),
        ("classify --centroid --index lsh", "leaves lsh nothing to hash"),
        ("classify --ties share --index lsh", "only an exact index"),
        ("classify --none x", "--none needs --radius"),
        ("classify --radius nan", "'--radius': must be 0 or between"),
        ("classify --radius -1", "'--radius': must not be negative"),
        ("classify --weights gaussian --sigma 0", "'--sigma': must be above 0"),
        ("classify --label 1", "--label describes a table"),
        ("closest --seed 3", "--seed has nothing to decide"),
        ("--weights inverse", "--weights needs labels or targets, but the input is in the HDU 4347 format"),
        ("validate -k 3", "-k needs labels or targets"),
        ("makedata --ties", "--ties is for closest only"),
        ("makedata --suite x --shape line", "--shape does not go with --suite"),
    ],
)
def test_meaningless_options_are_usage_errors(arguments, cause):
    assert cause in failure(*arguments.split(), status=2, stdin=lines("1 1/5/1/0/1"))


def test_scaling_out_of_range_is_refused():
    assert "out of range" in failure(
        "classify", "--scale", "minmax", stdin=lines("2 1 1 1/0 A/1e-100 B/1e100")
    )


def json_objects(*arguments, text):
    return [json.loads(line) for line in output(*arguments, "--json", stdin=lines(text)).splitlines()]


def test_json_explains_votes():
    clear, tied = json_objects("classify", "-k", 2, text='3 1 1 2/0 "a"/1 "a"/5 猫/-1/4')
    assert clear == {
        "query": 1,
        "answer": '"a"',
        "rows": [1, 2],
        "distances": [1, 2],
        "votes": {'"a"': 2},
        "tie": False,
    }
    assert (tied["answer"], tied["votes"], tied["tie"]) == ('"a"', {"猫": 1, '"a"': 1}, True)


def test_json_reports_a_tie_at_the_boundary_only_if_it_matters():
    assert [found["tie"] for found in json_objects("classify", text="3 1 1 2/0 A/2 A/4 B/1/3")] == [
        False,
        True,
    ]
    assert [found["tie"] for found in json_objects("regress", text="3 1 1 2/0 7/2 7/4 8/1/3")] == [
        False,
        True,
    ]


def test_a_near_miss_at_the_boundary_is_no_tie_under_gaussian_weights():
    text = f"3 2 2 1/{2**29} 0 1/{2**30} 0 100/{2**30} 1 7/0 0"
    assert json_objects("regress", "--weights", "gaussian", text=text)[0]["tie"] is False


def test_json_for_closest_and_for_no_answer():
    assert json_objects("closest", text="2 2/3 4/0 -5/1/0 0/1") == [
        {"case": 1, "query": 1, "answer": [[3, 4]], "rows": [1], "distances": [5], "tie": True}
    ]
    assert json_objects("classify", "--radius", 1, text="1 1 1 1/0 A/9")[0]["answer"] is None
