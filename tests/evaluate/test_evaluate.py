import json
import random

import numpy as np
import oracle
import pytest
from helpers import PUBLIC_DATA, SAMPLES, failure, lines, output, row_text, training_input
from sklearn import metrics, model_selection, neighbors, pipeline, preprocessing

from knn_cli.core.arrays import to_buffer, to_points
from knn_cli.core.dataset import Dataset, Labels, Targets
from knn_cli.core.strings import Strings
from knn_cli.evaluate.splits import fold_of_each_row

needs_public_data = pytest.mark.skipif(
    not PUBLIC_DATA.exists(), reason="the public data sets are not beside the checkout"
)
OPTDIGITS_CORRECT = [1761, 1750, 1758, 1754, 1759, 1757, 1755, 1755, 1756, 1753, 1759]


def report(*arguments, **options):
    return json.loads(output("evaluate", "--json", *arguments, **options))


def correct(found):
    return [score["correct"] for score in found["scores"]]


def table(points, outcomes):
    return "".join(
        row_text(*point, outcome).replace(" ", ",") for point, outcome in zip(points, outcomes, strict=True)
    )


def test_leave_one_out_drops_the_row_itself_and_not_its_duplicates():
    rng = random.Random(1)
    points, labels = [[rng.randint(0, 2), rng.randint(0, 1)] for _ in range(80)], rng.choices("ABC", k=80)
    expected = [
        sum(
            oracle.classify(
                points[:row] + points[row + 1 :], labels[:row] + labels[row + 1 :], [points[row]], k
            )
            == labels[row] + "\n"
            for row in range(80)
        )
        for k in range(1, 21)
    ]
    for text, options in (
        (table(points, labels), ["--label", 3]),
        (training_input(points, labels, [[0, 0]], 3), []),
    ):
        found = report("-k", "1-20", "--ties", "first", *options, stdin=text)
        assert (correct(found), found["best_k"]) == (expected, 1 + expected.index(max(expected)))
        assert np.trace(found["confusion"]) == max(expected)


def test_folds_are_stratified_and_scale_on_their_own_training_rows():
    rng = np.random.default_rng(1)
    points, labels = rng.standard_normal((90, 2)) / rng.random((90, 1)), np.arange(90) % 3
    numbered = Dataset(
        to_points(np.arange(90.0)[:, None]), Labels(to_buffer(b"i", labels), Strings.of([b"0", b"1", b"2"]))
    )
    splits = list(model_selection.PredefinedSplit(fold_of_each_row(numbered, 5, 4)).split())
    assert all(np.bincount(labels[held_out]).tolist() == [6, 6, 6] for _, held_out in splits)
    predictions = [
        model_selection.cross_val_predict(
            pipeline.make_pipeline(preprocessing.MinMaxScaler(), neighbors.KNeighborsClassifier(k)),
            points,
            labels,
            cv=splits,
        )
        for k in (1, 4, 5)
    ]
    found = report(
        "-k", "1,4-5", "--folds", 5, "--seed", 4, "--scale", "minmax", stdin=table(points.tolist(), labels)
    )
    assert correct(found) == [(predicted == labels).sum() for predicted in predictions]


def test_regression_errors_with_weights_that_follow_k(tmp_path):
    rng = np.random.default_rng(2)
    points, targets = rng.random((150, 3)), rng.random(150)
    (tmp_path / "test").write_text(table(points[100:].tolist(), targets[100:]))
    found = report(
        "--regress",
        "-k",
        "1-6",
        "--weights",
        "gaussian",
        "--test",
        tmp_path / "test",
        stdin=table(points[:100].tolist(), targets[:100]),
    )
    for score in found["scores"]:
        model = neighbors.KNeighborsRegressor(
            score["k"], weights=lambda d: np.exp(-(d**2) / (2 * d[:, -1:] ** 2))
        )
        predictions = model.fit(points[:100], targets[:100]).predict(points[100:])
        assert score["rmse"] == pytest.approx(metrics.root_mean_squared_error(targets[100:], predictions))
        assert score["mae"] == pytest.approx(metrics.mean_absolute_error(targets[100:], predictions))


def test_test_labels_are_matched_by_value_and_may_be_new(tmp_path):
    (tmp_path / "test").write_text(lines("0,1.0/9,2/9,3"))
    for training in ("0,1/9,2", "2 1 1 0/0 1/9 2"):
        found = report("-k", 1, "--test", tmp_path / "test", stdin=lines(training))
        assert (correct(found), found["labels"], found["recall"]) == ([2], ["1", "2", "3"], [1, 1, 0])


def test_a_damaged_training_file_is_not_a_table():
    assert "the input ends at training row 3 of 3" in failure("evaluate", stdin=lines("3 2 1 0/1 1 A/2 2 B"))
    assert "the input ends" in failure("evaluate", stdin=lines("3 3 1 0/1.5 1 1 1/2 2.5 2 2"))
    assert report("-k", 1, stdin=lines("5 3 1 2/5 3 2 2/9 9 9 1/9 9 8 1"))["scores"] == [
        {"k": 1, "correct": 4, "total": 4, "balanced": 1}
    ]


def test_baseline_spread_and_scores_by_class_equal_scikit_learns():
    rng = np.random.default_rng(3)
    labels = rng.choice(3, 120, p=[0.6, 0.3, 0.1])
    points = rng.standard_normal((120, 2)) + labels[:, None]
    found = report("-k", 3, stdin=table(points.tolist(), labels))
    predictions = model_selection.cross_val_predict(
        neighbors.KNeighborsClassifier(3), points, labels, cv=model_selection.LeaveOneOut()
    )
    expected = metrics.precision_recall_fscore_support(labels, predictions, average=None)[:3]
    assert np.allclose([found[name] for name in ("precision", "recall", "f1")], expected)
    assert found["scores"][0]["balanced"] == pytest.approx(
        metrics.balanced_accuracy_score(labels, predictions)
    )
    assert found["baseline"] == {"correct": (labels == 0).sum(), "total": 120, "balanced": 1 / 3}
    numbered = Dataset(to_points(np.arange(120.0)[:, None]), Targets(to_buffer(b"d", points[:, 1])))
    folds = model_selection.PredefinedSplit(fold_of_each_row(numbered, 4, 0))
    model = neighbors.KNeighborsRegressor(3), points[:, :1], points[:, 1]
    (score,) = report("-k", 3, "--regress", "--folds", 4, stdin=table(points[:, :1].tolist(), points[:, 1]))[
        "scores"
    ]
    assert score["r2"] == pytest.approx(
        metrics.r2_score(points[:, 1], model_selection.cross_val_predict(*model, cv=folds))
    )
    assert score["sd"] == pytest.approx(
        model_selection.cross_val_score(*model, cv=folds, scoring="neg_root_mean_squared_error").std(ddof=1)
    )


def test_a_holdout_is_stratified():
    found = report(SAMPLES / "birds.csv", "--holdout", 0.2, "--seed", 5)
    assert (found["method"], list(map(sum, found["confusion"]))) == ("holdout", [3, 3, 3])


def test_missing_values_are_filled_from_the_training_rows_alone(tmp_path):
    (tmp_path / "test").write_text(lines("x,class/?,b/90,c/91,c/92,c/93,c"))
    found = report(
        "-k", 1, "--missing", "impute", "--test", tmp_path / "test", stdin=lines("x,class/0,a/5,b/80,c")
    )
    assert correct(found) == [5]


def test_duplicates_are_counted_and_the_rest_is_scored_again():
    rng = np.random.default_rng(4)
    once = table(rng.random((50, 2)).tolist(), rng.choice(["yes", "no"], 50))
    found = report("-k", 1, stdin=once * 2)
    assert (correct(found), found["copies"], found["without_copies"]) == (
        [100],
        50,
        report("-k", 1, stdin=once)["scores"][0],
    )
    assert "50 rows; without them, k = 1 gives" in output("evaluate", "-k", 1, stdin=once * 2)


def test_a_rare_class_gains_nothing_by_coming_first():
    rows = ["0,no"] * 15 + ["0,yes"] * 85
    assert [
        correct(report("-k", 5, "--keep", 1, stdin=lines("/".join(order)))) for order in (rows, rows[::-1])
    ] == [[85]] * 2


@needs_public_data
@pytest.mark.parametrize(
    ("name", "options", "result"),
    [
        ("wine.data", "--label 1 --scale zscore", (173, 178)),
        ("wdbc.data", "--ignore 1 --scale zscore", (552, 569)),
        ("breast-cancer-wisconsin.data", "--missing drop", (666, 683)),
        ("breast-cancer-wisconsin.data", "--missing drop --ties first", (665, 683)),
        ("abalone.csv", "--regress --scale zscore", (2.2886, 4177)),
        ("penguins.csv", "--label species --missing drop --scale zscore", (330, 333)),
    ],
)
def test_public_tables_need_options_and_then_give_the_known_scores(name, options, result):
    assert " --" in failure("evaluate", PUBLIC_DATA / "tables" / name)
    (score,) = report(PUBLIC_DATA / "tables" / name, "-k", 5, *options.split())["scores"]
    assert (score.get("correct") or round(score["rmse"], 4), score["total"]) == result


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        *((f"-k {ks}", "'-k': expected numbers from 1") for ks in ("0", "5-2", "x")),
        ("--centroid", "--centroid has no k to choose"),
        ("--folds 2 --test x", "--folds and --test are two ways"),
        ("--folds 2 --holdout 0.5", "--holdout is a way to score"),
        ("--seed 1", "--seed has nothing to decide"),
    ],
)
def test_usage_errors(arguments, cause):
    assert cause in failure("evaluate", *arguments.split(), status=2)


@needs_public_data
@pytest.mark.parametrize("index", ["kd", "ball", "brute"])
def test_optdigits_gives_the_published_counts(index):
    train, test = (PUBLIC_DATA / "optdigits" / f"optdigits.{ending}" for ending in ("tra", "tes"))
    assert (
        correct(report(train, "--test", test, "-k", "1-11", "--index", index, "--ties", "first"))
        == OPTDIGITS_CORRECT
    )
    known, unseen = (np.loadtxt(path, int, delimiter=",") for path in (train, test))
    text = training_input(known[:, :-1], known[:, -1], unseen[:, :-1], 1)
    counts = [
        (
            np.array(output("classify", "-k", k, "--index", index, stdin=text).split(), int) == unseen[:, -1]
        ).sum()
        for k in range(1, 12)
    ]
    assert counts == OPTDIGITS_CORRECT


@needs_public_data
def test_the_dating_tables_read_as_they_are():
    for name in ("datingTestSet.txt", "datingTestSet2.txt"):
        found = report(PUBLIC_DATA / "dating" / name, "--scale", "minmax")
        assert (found["scores"][0]["total"], len(found["labels"])) == (1000, 3)
        assert max(correct(found)) > 940
