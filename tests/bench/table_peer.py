"""pandas or polars with scikit-learn, as a careful user would write it.

Use: python table_peer.py pandas|polars TRAIN QUERIES K
     python table_peer.py evaluate TRAIN MAX_K FOLDS
     python table_peer.py judge-format FILE [knn's options]
"""

import sys

from sklearn import neighbors
from sklearn.base import is_classifier
from sklearn.neighbors import KNeighborsClassifier


def with_pandas(train_path, query_path):
    """Return the points, labels and queries, with text columns one-hot encoded."""
    import pandas as pd

    train = pd.read_csv(train_path, engine="pyarrow")
    queries = pd.read_csv(query_path, engine="pyarrow").rename(columns=str.lower)
    features, labels = train.iloc[:, :-1], train.iloc[:, -1].to_numpy()
    if len(features.select_dtypes(exclude="number").columns):
        features, queries = pd.get_dummies(features), pd.get_dummies(queries)
    return (
        features.to_numpy(float),
        labels,
        queries.reindex(columns=features.columns, fill_value=0).to_numpy(float),
    )


def with_polars(train_path, query_path):
    """Return what `with_pandas` does."""
    import polars as pl

    train, queries = (pl.read_csv(path, infer_schema_length=1000) for path in (train_path, query_path))
    features, labels = train[:, :-1], train[:, -1].to_numpy()
    if texts := features.select(pl.col(pl.String)).columns:
        features, queries = features.to_dummies(texts), queries.to_dummies(texts)
    return (
        features.cast(float).to_numpy(order="c"),
        labels,
        queries.select(features.columns).cast(float).to_numpy(order="c"),
    )


def search_grid(path, max_k, folds):
    """Return the best k by cross-validation."""
    from sklearn.model_selection import GridSearchCV

    points, labels, _ = with_pandas(path, path.replace(".in", ".queries"))
    # Threads inside the search beat worker processes on small tables, which must each import the library.
    jobs, grid = -1 if len(points) > 5000 else None, {"n_neighbors": range(1, max_k + 1)}
    return (
        GridSearchCV(KNeighborsClassifier(), grid, cv=folds, n_jobs=jobs, refit=False)
        .fit(points, labels)
        .best_params_
    )


def solve_judge_format(path, options):
    """Answer an input with one case. Of knn's options, only those that decide the answer are followed."""
    import pandas as pd

    with open(path) as file:
        count, dims, *rest = map(int, file.readline().split())
    rules = {"metric": options[options.index("--metric") + 1] if "--metric" in options else "euclidean"}
    train = pd.read_csv(path, sep=" ", header=None, skiprows=1, nrows=count)
    queries = pd.read_csv(path, sep=" ", header=None, skiprows=count + (1 if rest else 2)).to_numpy()
    points = train.iloc[:, :dims].to_numpy(float)
    if not rest:
        model = neighbors.NearestNeighbors(**rules).fit(points)
        return [
            model.kneighbors(queries[queries[:, -1] == m, :dims], m)[1].tolist() for m in set(queries[:, -1])
        ]
    if "--radius" in options:
        model = neighbors.RadiusNeighborsClassifier(float(options[-1]), outlier_label="most_frequent")
    elif {"regress", "--regress"} & set(options):
        model = neighbors.KNeighborsRegressor(rest[0], **rules)
    else:
        model = KNeighborsClassifier(rest[0], **rules)
    labels = train.iloc[:, dims]
    return (
        model.fit(points, pd.factorize(labels)[0] if is_classifier(model) else labels)
        .predict(queries.astype(float))
        .tolist()
    )


if sys.argv[1] == "judge-format":
    print("\n".join(map(str, solve_judge_format(sys.argv[2], sys.argv[3:]))))
elif sys.argv[1] == "evaluate":
    print(search_grid(sys.argv[2], int(sys.argv[3]), int(sys.argv[4])))
else:
    points, labels, queries = {"pandas": with_pandas, "polars": with_polars}[sys.argv[1]](*sys.argv[2:4])
    model = KNeighborsClassifier(int(sys.argv[4]), n_jobs=-1).fit(points, labels)
    print("\n".join(map(str, model.predict(queries).tolist())))
