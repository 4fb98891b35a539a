import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from helpers import POOLS, SAMPLES, failure, knn, lines, output

from knn_cli.core.arrays import to_buffer, to_points
from knn_cli.core.dataset import Dataset, Labels, Problem
from knn_cli.core.strings import Strings
from knn_cli.plot.regions import region_answers
from knn_cli.plot.scene import Scene
from knn_cli.plot.trees import tree_lines
from knn_cli.solve.settings import Settings

POINTS = np.random.default_rng(1).random((64, 2))


def scene(**options):
    problem = Problem(
        Dataset(to_points(POINTS)), Dataset(to_points(POINTS[:1] + 0.01)), to_buffer(b"i", np.array([5]))
    )
    return Scene(problem, Settings(**options), (0, 1), 4, POOLS[1])


def test_cuts_are_those_of_the_tree():
    cuts = tree_lines(scene(index="kd", split="cycle"), balls=False)
    assert len(cuts) == 15
    assert (cuts[0][1][:, 0] == np.sort(POINTS[:, 0])[32]).all()


def test_balls_cover_the_points_and_the_radius_reaches_the_last_neighbour():
    drawn = scene(index="ball")
    balls = [
        (line[:-1].mean(axis=0), np.ptp(line[:, 0]) / 2)
        for depth, line in tree_lines(drawn, balls=True)
        if depth == 3
    ]
    assert all(
        any(np.hypot(*(point - centre)) <= radius + 1e-9 for centre, radius in balls) for point in POINTS
    )
    query, rows, outline = drawn.view_of(0)
    assert np.hypot(*(outline[0] - query)) == pytest.approx(np.hypot(*(POINTS[rows[4]] - query)))


@pytest.mark.parametrize(
    "arguments",
    [
        "plot fruit.in --query 1 --metric manhattan --index ball -o",
        "plot two-cases.in --query 1 -o",
        "plot two-cases.in --case 2 --axes 3,1 -o",
        "plot birds.csv --axes MASS_mg,1 --index kd --scale zscore -o",
        "plot birds.csv --queries sightings.csv --query 2 -k 3 --regions --metric cosine -o",
        "plot birds.csv --regress --ignore species --regions -k 2 --radius 0.5 -o",
        "plot fruit.in --regions --metric minkowski -p 3 --query 1 -o",
        "evaluate birds.csv --plot",
        "evaluate birds.csv --regress --ignore species --plot",
    ],
)
def test_pictures_are_written(arguments, tmp_path):
    output(*arguments.split(), tmp_path / "picture.png", cwd=SAMPLES)
    assert (tmp_path / "picture.png").read_bytes().startswith(b"\x89PNG")


def test_regions_are_the_answers_of_the_two_axes():
    labels = Labels(to_buffer(b"i", np.array([0, 1])), Strings.of([b"a", b"b"]))
    points = to_points(np.array([[0, 99, 0], [4, -99, 0]]))
    drawn = Scene(
        Problem(Dataset(points, labels), Dataset(points), 1), Settings(radius=3.0), (2, 0), 4, POOLS[1]
    )
    assert np.array_equal(
        region_answers(drawn, np.array([0, 9]), np.array([1, 3])), [[0, np.nan], [1, np.nan]], equal_nan=True
    )


def test_a_table_names_the_axes_and_the_title_has_the_answer(tmp_path):
    arguments = "plot birds.csv --queries sightings.csv --query 1 -k 3 --scale zscore -o"
    output(*arguments.split(), tmp_path / "p.svg", cwd=SAMPLES)
    texts = {element.text for element in ElementTree.parse(tmp_path / "p.svg").iter()}
    assert {"wingspan_cm", "beak_cm", "species", "query 1 is labelled finch by its 3 neighbours"} <= texts


def test_a_letter_that_no_font_has_is_reported(tmp_path):
    done = knn("plot", "-o", tmp_path / "p.png", stdin=lines("1 1 1 0/1 \U0002f9f4\U00018b00"))
    assert (done.returncode, "no installed font has" in done.stderr) == (0, True)


def test_labels_are_not_read_as_markup(tmp_path):
    labels = ["$\\oops$", "<b>&", "_猫"]
    output(
        "plot",
        "-o",
        tmp_path / "p.svg",
        stdin=lines("3 1 1 0/" + "/".join(f"{at} {label}" for at, label in enumerate(labels))),
    )
    assert set(labels) <= {element.text for element in ElementTree.parse(tmp_path / "p.svg").iter()}


def test_bad_requests_are_refused_and_leave_no_file(tmp_path):
    plot = "plot", SAMPLES / "hdu4347.in", "-o", tmp_path / "p.png"
    assert "only 2 queries" in failure(*plot, "--query", 3)
    assert "no case 2" in failure(*plot, "--case", 2)
    assert "only 2 dimensions" in failure(*plot, "--axes", "1,3")
    assert ".png or .svg" in failure(*plot[:3], "p.jpg", status=2)
    script = "import sys; sys.modules['matplotlib'] = None; from knn_cli.cli.entry import main; main()"
    assert (
        "pip install"
        in subprocess.run([sys.executable, "-c", script, *plot], capture_output=True, text=True).stderr
    )
    assert not list(tmp_path.iterdir())


def test_options_that_cannot_both_be_met_are_usage_errors(tmp_path):
    picture = tmp_path / "x.png"
    ball = "plot", SAMPLES / "fruit.in", "--index", "ball", "--split", "cycle", "-o", picture
    assert "has no such cuts" in failure(*ball, status=2)
    assert "the same file" in failure(
        "evaluate", SAMPLES / "birds.csv", "--plot", picture, "-o", picture, status=2
    )
    assert not picture.exists()
