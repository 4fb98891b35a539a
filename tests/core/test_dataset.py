"""The rows of a dataset keep what is known about them when some are taken."""

from knn_cli.core.buffer import Buffer
from knn_cli.core.dataset import Dataset, Labels, RowNames, Spellings, Targets, by_number
from knn_cli.core.points import Points
from knn_cli.core.strings import Strings

POINTS = Points(Buffer.of(b"d", [0, 1, 10, 11, 20, 21, 30, 31]), 2)


def rows(*items):
    return Buffer.of(b"i", list(items))


def test_taken_rows_keep_their_labels_spellings_and_names():
    labels = Labels(rows(0, 1, 1, 2), Strings.of([b"a", b"b", b"c"]), "kind")
    names = RowNames("id", Strings.of([b"w", b"x", b"y", b"z"]))
    spellings = Spellings(Buffer.zeros(b"B", 8), Buffer.of(b"l", list(range(8))))
    dataset = Dataset(
        POINTS, labels, names=names, spellings=spellings, one_hot_ranges=[range(1)], is_table=True
    )
    taken = dataset.take(rows(3, 0))
    assert taken.points.values.view().tolist() == [30, 31, 0, 1]
    assert taken.outcomes.values.view().tolist() == [2, 0]
    assert (list(taken.outcomes.names), taken.outcomes.title) == ([b"a", b"b", b"c"], "kind")
    assert taken.spellings.starts.view().tolist() == [6, 7, 0, 1]
    assert list(taken.names.names.take(taken.source_rows)) == [b"z", b"w"]
    assert (taken.one_hot_ranges, taken.is_table) == ([range(1)], True)
    assert (dataset.points, dataset.outcomes, dataset.source_rows) == (POINTS, labels, None)


def test_taken_rows_keep_their_targets():
    taken = Dataset(POINTS, Targets(Buffer.of(b"d", [0.5, 1.5, 2.5, 3.5]), "price")).take(rows(2, 2, 1))
    assert (taken.outcomes.values.view().tolist(), taken.outcomes.title) == ([2.5, 2.5, 1.5], "price")


def test_no_rows_can_be_taken_from_bare_points():
    taken = Dataset(POINTS).take(rows())
    assert (taken.points.count, taken.points.dims, taken.outcomes, taken.spellings) == (0, 2, None, None)


def test_a_row_is_located_in_the_input_however_often_it_is_taken():
    assert Dataset(POINTS).locate(0) == "point 1"
    taken = Dataset(POINTS, describe_row=by_number("line")).take(rows(3, 1, 2))
    assert [taken.locate(row) for row in range(3)] == ["line 4", "line 2", "line 3"]
    taken_again = taken.take(rows(2, 0))
    assert [taken_again.locate(row) for row in range(2)] == ["line 3", "line 4"]
