"""The real limits, each passed by far, in a process that could not hold what is asked of it."""

import os
import resource
import subprocess
import sys
import zipfile

import numpy as np
import pytest

CAP = 2 << 30


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    np.savetxt(folder / "small.csv", np.random.default_rng(0).normal(size=300), header="level", comments="")
    np.savetxt(folder / "wide.csv", np.random.default_rng(0).random((3, 50_000)), delimiter=",", fmt="%.3f")
    (folder / "words.txt").write_text(" ".join(f"w{n}" for n in range(50_000)))
    for name in ("huge.csv", "huge.json"):
        with (folder / name).open("wb") as sparse:
            sparse.truncate(4 * CAP)
    for label in "ab":
        (folder / "images" / label).mkdir(parents=True)
        (folder / "images" / label / "1.pgm").write_bytes(b"P5 60000 60000 255\n")
    with (
        zipfile.ZipFile(folder / "bomb.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as workbook,
        workbook.open("xl/sharedStrings.xml", "w") as member,
    ):
        for _ in range(65):
            member.write(bytes(1 << 24))
    return folder


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "limit"),
    [
        ("select small.csv --states 100000", "256"),
        ("select small.csv --states 20 --order 8", "4,096"),
        ("select small.csv --order variable --max-depth 99", "16"),
        ("select wide.csv", "2,000"),
        ("select words.txt", "10,000"),
        ("select huge.csv", "1,024 MB"),
        ("select bomb.xlsx", "1,024 MB"),
        ("train images", "40,000,000 pixels"),
        ("decode huge.json small.csv", "64 MB"),
    ],
)
def test_the_refusal_names_the_limit_under_a_cap_on_memory(folder, command, limit):
    run = subprocess.run(
        [sys.executable, "-m", "statewise", *command.split(), "--out", "out"],
        cwd=folder,
        env=os.environ | {"OMP_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP)),
    )
    assert run.returncode == 2 and "limit" in run.stderr and limit in run.stderr, run.stderr
    assert not (folder / "out").exists()
