"""Prints some parts of the benchmark, for use while tuning: ``python -m statewise_studies.benchmark viterbi``."""

import argparse

from statewise_studies.benchmark.timing import PARTS, run_parts

if __name__ == "__main__":
    parts = {part.__name__: part for part in PARTS}
    parser = argparse.ArgumentParser(description="Time some parts of the benchmark, on generated data.")
    parser.add_argument("parts", nargs="+", choices=parts)
    for name in parser.parse_args().parts:
        print(run_parts([parts[name]]).dropna(axis="columns", how="all").to_string(index=False), flush=True)
