"""`knn evaluate` on groups, grids of settings and rare classes, against scikit-learn."""

import json
import shlex

import numpy as np
import pytest
from helpers import SAMPLES, failure, knn, lines, output
from sklearn import metrics, model_selection, neighbors, pipeline, preprocessing

SCALERS = {
    "none": "passthrough",
    "minmax": preprocessing.MinMaxScaler(),
    "zscore": preprocessing.StandardScaler(),
}
BIRDS = SAMPLES / "birds.csv"


def report(*arguments, **options):
    return json.loads(output("evaluate", "--json", *arguments, **options))


def visits(sizes, seed=0):
    """Return a table in which a patient's rows lie close together, and its points, labels and patients."""
    rng = np.random.default_rng(seed)
    patients = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    points = (rng.normal(size=(len(sizes), 2))[patients] + rng.normal(0, 0.3, (len(patients), 2))) * [1, 40]
    labels = (points[:, 0] + rng.normal(0, 0.7, len(patients)) > 0.5).astype(int)
    rows = zip(patients + 5, points.tolist(), labels, strict=True)
    text = "patient_id,a,b,class\n" + "".join(f"{own},{a},{b},{label}\n" for own, (a, b), label in rows)
    return text, points, labels, patients


@pytest.mark.parametrize(
    ("sizes", "arguments", "splitter"),
    [
        ([1, 2, 3, 5] * 12, [], model_selection.LeaveOneGroupOut()),
        ([150, 90, 3, 3, 1], [], model_selection.LeaveOneGroupOut()),
        ([1, 2, 3, 5] * 12, ["--folds", 4], model_selection.GroupKFold(4)),
    ],
)
def test_groups_are_held_out_as_scikit_learn_does(sizes, arguments, splitter):
    text, points, labels, patients = visits(sizes)
    found = report("-k", "1,3,7", "--group", "patient_id", *arguments, stdin=text)
    for score in found["scores"]:
        model = neighbors.KNeighborsClassifier(score["k"])
        predicted = model_selection.cross_val_predict(model, points, labels, groups=patients, cv=splitter)
        assert score["correct"] == (predicted == labels).sum()
        assert score["balanced"] == pytest.approx(metrics.balanced_accuracy_score(labels, predicted))
        assert ("sd" in score) == bool(arguments)


@pytest.mark.parametrize("method", ["", "--folds 3", "--folds 3 --seed 2", "--holdout 0.4", "--test"])
def test_no_method_lets_a_group_vote_for_itself(method, tmp_path):
    # Each group has a label of its own, which only its own rows could predict.
    rows = "/".join(f"p{at // 3},{at // 3 * 10 + at % 3},c{at // 3}" for at in range(30))
    path = tmp_path / "rows.csv"
    path.write_text(lines(f"patient,x,class/{rows}"))
    arguments = path, "-k", 1, "--features", "x", *method.split(), *([path] if method == "--test" else [])
    assert report(*arguments)["scores"][0]["correct"] > 0
    found = report(*arguments, "--group", "patient")
    assert (found["scores"][0]["correct"], found["scores"][0]["total"] % 3, found["copies"]) == (0, 0, 0)


def test_a_repeated_key_is_asked_about_and_too_few_groups_are_refused():
    text = visits([4, 4, 4])[0]
    assert "--group patient_id keeps its rows" in failure("evaluate", stdin=text)
    done = knn("evaluate", "--group", 1, "--folds", 4, stdin=text)
    assert (done.returncode, done.stderr.splitlines()[-1]) == (1, "knn: cannot make 4 folds of 3 groups")
    done = knn("evaluate", "--group", "g", stdin=lines("g,x,class/a,1,p/a,5,q"))
    assert (done.returncode, "are in one group" in done.stderr) == (1, True)


def test_a_grid_scores_as_grid_search_does():
    text, points, labels, patients = visits([2] * 100, seed=1)
    lists = "--scale none,minmax,zscore --weights uniform,inverse --metric euclidean,manhattan"
    found = report("-k", "1,3,5", "--group", 1, "--folds", 5, *lists.split(), stdin=text)
    model = pipeline.Pipeline([("scale", "passthrough"), ("vote", neighbors.KNeighborsClassifier())])
    grids = [
        {
            "scale": [SCALERS[each["scale"]]],
            "vote__weights": [each["weights"].replace("inverse", "distance")],
            "vote__metric": [each["metric"]],
            "vote__n_neighbors": [1, 3, 5],
        }
        for each in found["combinations"]
    ]
    search = model_selection.GridSearchCV(model, grids, cv=model_selection.GroupKFold(5), refit=False)
    expected = search.fit(points, labels, groups=patients).cv_results_["mean_test_score"]
    accuracies = [score["correct"] / 200 for each in found["combinations"] for score in each["scores"]]
    assert (len(accuracies), accuracies) == (36, pytest.approx(expected))
    best = found["combinations"][accuracies.index(max(accuracies)) // 3]
    assert {key: found[key] for key in best} == best


@pytest.mark.parametrize("arguments", [[], ["--regress", "--label", "a", "--ignore", "class"]])
def test_the_last_line_is_a_command_that_predicts_as_was_scored(arguments, tmp_path):
    training, test = tmp_path / "my rows.csv", tmp_path / "test.csv"
    training.write_text(visits([2] * 60)[0].replace(",", ";"))
    test.write_text(visits([2] * 60)[0].replace("\n", "\n9", 120).replace(",", ";").replace(".", ".1"))
    lists = "--scale", "none,zscore", "--weights", "uniform,inverse", "--offset", 2, "--metric", "manhattan"
    arguments = training, "--test", test, "--group", "patient_id", "--delimiter", ";", *lists, *arguments
    found = report(*arguments)
    assert output("evaluate", *arguments).splitlines()[-1] == found["command"]
    predicted = np.array(output(*shlex.split(found["command"])[1:], test).split(), float)
    _, a, _, labels = np.loadtxt(test, delimiter=";", skiprows=1).T
    (score,) = (score for score in found["scores"] if score["k"] == found["best_k"])
    if "--regress" in arguments:
        assert metrics.root_mean_squared_error(a, predicted) == pytest.approx(score["rmse"])
    else:
        assert (predicted == labels).sum() == score["correct"]


@pytest.mark.parametrize(
    "arguments",
    [
        [
            "evaluate",
            BIRDS,
            "-k",
            "1-3",
            "--folds",
            3,
            "--seed",
            1,
            "--weights",
            "uniform,gaussian",
            "--sigma",
            2,
        ],
        [
            "classify",
            "--train",
            BIRDS,
            SAMPLES / "sightings.csv",
            "-k",
            3,
            "--metric",
            "manhattan",
            "--radius",
            900,
        ],
    ],
)
def test_a_swamping_column_brings_the_command_that_compares(arguments):
    note, _, command = knn(*arguments).stderr.splitlines()[-1].partition("; to compare scalings: knn ")
    assert note.endswith("('mass_mg') swamps the others")
    done = knn(*shlex.split(command), "--json")
    found = json.loads(done.stdout)
    assert {each["scale"] for each in found["combinations"]} == set(SCALERS)
    assert (found["scale"] != "none", "swamps" in done.stderr) == (True, False)
    assert (found["method"], found["metric"]) in (("3 folds", "euclidean"), ("leave-one-out", "manhattan"))


def test_no_k_is_recommended_unless_it_beats_the_baseline():
    # The rare rows come in pairs, each with common rows close by on both sides.
    rare = "/".join(f"{at}.{half},rare" for at in (10, 30) for half in (4, 6))
    near = "/".join(f"{at}.{digits},common" for at in (10, 30) for digits in (15, 85))
    text = lines(f"x,class/{rare}/{near}/" + "/".join(f"{at * 2 + 51}.5,common" for at in range(32)))
    printed, found = output("evaluate", "-k", "1,9", stdin=text), report("-k", "1,9", stdin=text)
    assert "no k beats the commonest label, so none is recommended" in printed
    assert ("best k" in printed, "knn classify" in printed, "--score balanced" in printed) == (
        False,
        False,
        True,
    )
    assert (found["beats_baseline"], found["command"]) == (False, None)
    found = report("-k", "9,1", "--score", "balanced", stdin=text)
    assert (found["best_k"], found["beats_baseline"], found["baseline"]["balanced"]) == (1, True, 0.5)
    zigzag = lines("x,y/" + "/".join(f"{at}.5,{at % 2}.5" for at in range(20)))
    assert "no k beats the mean" in output("evaluate", "--regress", "-k", 1, stdin=zigzag)


def test_a_combination_that_refuses_a_row_is_left_out_with_a_note():
    text = lines("a,b,class/1,1,p/2,1,p/8,9,q/9,9,q")
    done = knn("evaluate", "-k", 1, "--metric", "cosine", "--scale", "minmax,none", "--json", stdin=text)
    assert [each["scale"] for each in json.loads(done.stdout)["combinations"]] == ["none"]
    assert "--scale minmax --metric cosine is left out: stdin: line 2, once scaled" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--scale none,best", "'best' is not one of none, minmax, zscore"),
        ("--metric euclidean,haversine", "must stand alone"),
        ("--metric euclidean,minkowski", "needs -p"),
        ("--metric euclidean,manhattan -p 3", "-p needs --metric minkowski"),
        ("--scale none,zscore --radius 1", "give one of each"),
        ("--regress --score balanced", "--score is for labels"),
    ],
)
def test_lists_without_a_meaning_are_refused(arguments, cause):
    assert cause in failure("evaluate", BIRDS, *arguments.split(), status=2)


@pytest.mark.parametrize(("training", "copies"), [("s,1,a/t,1,a", 1), ("t,1,a/s,1,a", 1), ("s,1,a/s,1,a", 0)])
def test_a_copy_counts_if_another_subject_has_it(training, copies, tmp_path):
    (tmp_path / "test").write_text(lines("g,x,class/s,1,a"))
    text = lines(f"g,x,class/{training}/u,5,b")
    assert report("-k", 1, "--group", "g", "--test", tmp_path / "test", stdin=text)["copies"] == copies


def test_no_scaling_is_suggested_beside_a_metric_that_takes_none():
    done = knn("evaluate", BIRDS, "-k", 1, "--metric", "euclidean,dot")
    assert (done.returncode, "swamps" in done.stderr) == (0, False)
