"""What a careful Python user would write for a nearest join, or to search a grid of settings.

Use: python analysis_peer.py geopandas|pykdtree PLACES QUERIES
     python analysis_peer.py grid TABLE
"""

import sys


def geopandas(places_path, queries_path):
    import geopandas as gpd
    import pandas as pd
    from pyarrow import Table, csv

    places, queries = (
        gpd.GeoDataFrame(table, geometry=gpd.points_from_xy(table.x, table.y))
        for table in (pd.read_csv(path, engine="pyarrow") for path in (places_path, queries_path))
    )
    joined = queries.sjoin_nearest(places, distance_col="distance").drop(columns=["geometry", "index_right"])
    csv.write_csv(Table.from_pandas(pd.DataFrame(joined), preserve_index=False), sys.stdout.buffer)


def pykdtree(places_path, queries_path):
    import polars as pl
    from pykdtree.kdtree import KDTree

    places, queries = pl.read_csv(places_path), pl.read_csv(queries_path)
    points, query_points = (table.select("x", "y").to_numpy(order="c") for table in (places, queries))
    distances, rows = KDTree(points).query(query_points)
    neighbours = places[rows].rename(lambda name: f"neighbour_{name}")
    queries.with_columns(distance=distances).hstack(neighbours).write_csv(sys.stdout.buffer)


def grid(path):
    import pandas as pd
    from sklearn.model_selection import GridSearchCV
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.pipeline import Pipeline
    from sklearn.preprocessing import MinMaxScaler, StandardScaler

    table = pd.read_csv(path, engine="pyarrow")
    model = Pipeline([("scale", "passthrough"), ("vote", KNeighborsClassifier())])
    settings = {
        "scale": ["passthrough", MinMaxScaler(), StandardScaler()],
        "vote__weights": ["uniform", "distance"],
        "vote__n_neighbors": range(1, 16),
    }
    # Worker processes must each import the library, which a small table does not repay.
    search = GridSearchCV(model, settings, cv=5, n_jobs=-1 if len(table) > 5000 else None, refit=False)
    print(search.fit(table.iloc[:, :-1].to_numpy(float), pd.factorize(table.iloc[:, -1])[0]).best_params_)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
