import numpy as np
import pandas as pd


def test_discover_names_held_cells_and_writes_them_as_given(statewise):
    readings = np.tile(np.repeat([10, 14], 25), 6) + np.random.default_rng(0).normal(size=300)
    levels = readings.round(2).repeat(4).tolist()
    pd.DataFrame({"level": levels}).to_csv("generated.csv", index=False)
    run = statewise("discover generated.csv --out run")
    assert "count as missing" in " ".join((run.out + run.err).split())
    assert pd.read_csv("run/states.csv")["level"].tolist() == levels
