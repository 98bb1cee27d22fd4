"""The pieces in which a folder of Parquet files is read."""

import numpy as np
import pandas as pd

from statewise.readers.parquet_parts import FILE, pieces_of
from statewise.readers.part_reading import Rowset


def test_naming_each_rows_file_costs_less_memory_than_its_data(tmp_path):
    names = ["first-of-two-recordings.parquet", "second-of-two-recordings.parquet"]
    for name in names:
        pd.DataFrame({"x": np.arange(1000.0)}).to_parquet(tmp_path / name)
    rows = Rowset.joined([Rowset.counted_from(0, piece.read()) for piece in pieces_of(tmp_path)]).frame
    assert rows[FILE].tolist() == np.repeat(names, 1000).tolist()
    memory = rows.memory_usage(deep=True)
    assert memory[FILE] < memory["x"] / 4
