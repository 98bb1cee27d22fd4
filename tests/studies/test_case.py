import numpy as np
import pandas as pd
import pytest

from statewise.basics.output import write_csv
from statewise_studies.frame.case import Case


@pytest.mark.filterwarnings("error")
def test_a_table_is_read_back_to_the_last_digit_without_a_warning(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    values = rng.normal(size=1000) * 10.0 ** rng.integers(-300, 300, 1000)
    values[:3] = np.nan, -np.inf, 2.0
    table = pd.DataFrame({"trial": np.arange(1000), "value": values, "empty": np.nan, "day": "2024-01-31"})
    table["positive"] = values > 0
    case = Case("mine", {})
    case.path.mkdir(parents=True)
    write_csv(case.path / "draws.csv", table)
    pd.testing.assert_frame_equal(case.read("draws"), table, check_exact=True)
