"""pandas with scikit-learn, as a careful user would write it.

Use: python table_peer.py classify TRAIN QUERIES K
     python table_peer.py evaluate TRAIN LARGEST_K FOLDS
     python table_peer.py judge-format FILE [knn's options]
"""

import sys

import pandas as pd
from sklearn import neighbors
from sklearn.base import is_classifier
from sklearn.neighbors import KNeighborsClassifier


def solve_judge_format(path, options):
    """One case. Of the options, only those that decide the answer are followed."""
    with open(path) as file:
        count, dims, *rest = map(int, file.readline().split())
    rules = {"metric": options[options.index("--metric") + 1] if "--metric" in options else "euclidean"}
    train = pd.read_csv(path, sep=" ", header=None, skiprows=1, nrows=count)
    asks = pd.read_csv(path, sep=" ", header=None, skiprows=count + (1 if rest else 2)).to_numpy()
    points = train.iloc[:, :dims].to_numpy(float)
    if not rest:
        model = neighbors.NearestNeighbors(**rules).fit(points)
        return [model.kneighbors(asks[asks[:, -1] == m, :dims], m)[1].tolist() for m in set(asks[:, -1])]
    if "--radius" in options:
        model = neighbors.RadiusNeighborsClassifier(float(options[-1]), outlier_label="most_frequent")
    elif {"regress", "--regress"} & set(options):
        model = neighbors.KNeighborsRegressor(rest[0], **rules)
    else:
        model = KNeighborsClassifier(rest[0], **rules)
    labels = train.iloc[:, dims]
    return (
        model.fit(points, pd.factorize(labels)[0] if is_classifier(model) else labels)
        .predict(asks.astype(float))
        .tolist()
    )


if sys.argv[1] == "judge-format":
    print("\n".join(map(str, solve_judge_format(sys.argv[2], sys.argv[3:]))))
else:
    train = pd.read_csv(sys.argv[2], engine="pyarrow")
    points, labels = train.iloc[:, :-1].to_numpy(), train.iloc[:, -1].to_numpy()
    if sys.argv[1] == "classify":
        model = KNeighborsClassifier(int(sys.argv[4]), n_jobs=-1).fit(points, labels)
        queries = pd.read_csv(sys.argv[3], engine="pyarrow").rename(columns=str.lower)[train.columns[:-1]]
        print("\n".join(map(str, model.predict(queries.to_numpy()).tolist())))
    else:
        from sklearn.model_selection import GridSearchCV

        # Threads inside the search beat worker processes on small tables, which must each import the library.
        jobs = -1 if len(points) > 5000 else None
        grid = {"n_neighbors": range(1, int(sys.argv[3]) + 1)}
        print(
            GridSearchCV(KNeighborsClassifier(), grid, cv=int(sys.argv[4]), n_jobs=jobs, refit=False)
            .fit(points, labels)
            .best_params_
        )
