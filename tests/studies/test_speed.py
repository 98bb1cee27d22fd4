import pandas as pd
from PIL import Image

from statewise_studies.benchmark.results import write_speed_results


def test_the_headline_is_the_geometric_mean_over_each_workloads_fastest_peer(tmp_path):
    times = {
        ("workload", "paper"): {"statewise": 10, "hmmlearn scaling": 40, "dynamax": 900},
        ("workload", "many"): {"statewise": 20, "hmmlearn scaling": 5000, "dynamax": 2000},
        ("family", "categorical"): {"statewise": 20, "hmmlearn scaling": 30, "dynamax": 50},
        **{
            (f"growth in {name}", size): {"statewise": size**0.3, "hmmlearn scaling": 30 * size**0.4}
            for name, sizes in {"T": (2000, 2_000_000), "k": (2, 8, 64), "d": (1, 64)}.items()
            for size in sizes
        },
    }
    rows = [
        (*case, tool, time, time / tools["statewise"]) for case, tools in times.items() for tool, time in tools.items()
    ]
    timings = pd.DataFrame(rows, columns=["section", "case", "tool", "ns_per_observation", "ratio"])
    timings.to_csv(tmp_path / "timings.csv", index=False)
    write_speed_results(tmp_path / "timings.csv", tmp_path, tmp_path / "speed.png")
    assert "geometric mean of 20.0 and a minimum of 4.0" in (tmp_path / "speed.md").read_text(encoding="utf-8")
    Image.open(tmp_path / "speed.png").verify()
