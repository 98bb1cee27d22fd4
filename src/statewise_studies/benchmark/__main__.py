"""Prints some parts of the benchmark, for use while tuning: ``python -m statewise_studies.benchmark viterbi``."""

import argparse
from functools import partial
from pathlib import Path

from statewise_studies.benchmark.discovering import against_a_loop
from statewise_studies.benchmark.timing import PARTS, run_parts

if __name__ == "__main__":
    parts = {part.__name__: part for part in PARTS}
    parser = argparse.ArgumentParser(description="Time some parts of the benchmark.")
    parser.add_argument("parts", nargs="+", choices=[*parts, against_a_loop.__name__])
    parser.add_argument("--data-dir", type=Path, default=Path("data"), help="where the public recordings are")
    arguments = parser.parse_args()
    parts[against_a_loop.__name__] = partial(against_a_loop, arguments.data_dir)
    run_parts(parts[name] for name in arguments.parts)
