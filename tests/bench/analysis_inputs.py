"""Writes seeded tables for joins, groups and categories.

Use: python analysis_inputs.py PATH places ROWS GROUPS SEED
     python analysis_inputs.py PATH towns ROWS COLUMNS VALUES even|skewed
"""

import sys

import numpy as np
import polars as pl


def places(rows, groups, seed):
    """Return five columns: a name, a chain, a count and projected coordinates, which cluster as towns do."""
    towns = np.random.default_rng(0).uniform(0, 1e6, (2000, 2))
    rng = np.random.default_rng(int(seed))
    rows = int(rows)
    xy = towns[rng.integers(len(towns), size=rows)] + rng.normal(0, 4000, (rows, 2)) + [3e5, 5e6]
    return {
        "id": pl.Series(rng.permutation(rows) + 10**7).cast(str).str.replace("^1", "P"),
        "chain": "Chain " + pl.Series(rng.integers(int(groups), size=rows)).cast(str),
        "visits": rng.integers(1000, size=rows),
        "x": xy[:, 0].round(1),
        "y": xy[:, 1].round(1),
    }


def towns(rows, columns, values, spread):
    """Return two numbers, some columns of text with so many values each, and a label that follows them."""
    rng = np.random.default_rng(1)
    rows, values = int(rows), int(values)
    weights = 1 / np.arange(1, values + 1) if spread == "skewed" else np.ones(values)
    table = {"age": rng.normal(45, 12, rows).round(2), "income": rng.lognormal(10, 0.5, rows).round()}
    signal = (table["age"] - 45) / 12
    for column in range(int(columns)):
        codes = rng.choice(values, rows, p=weights / weights.sum())
        table[f"town{column}"] = "t" + pl.Series(codes).cast(str)
        signal += rng.normal(0, 1, values)[codes]
    return table | {"class": np.where(signal + rng.normal(0, 1, rows) > 0, "yes", "no")}


if __name__ == "__main__":
    pl.DataFrame({"places": places, "towns": towns}[sys.argv[2]](*sys.argv[3:])).write_csv(sys.argv[1])
