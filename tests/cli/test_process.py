"""What only a real process shows: imports, terminals, signals and a disk that fills."""

import os
import pty
import resource
import signal
import subprocess
import sys

import pytest

PROGRAM = [sys.executable, "-m", "statewise"]


@pytest.fixture
def select(examples, tmp_path):
    return [*PROGRAM, "select", examples / "machines.csv", "--sequence", "machine", "--out", tmp_path]


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_help_has_examples_and_loads_no_numerical_library():
    run = subprocess.run([sys.executable, "-X", "importtime", *PROGRAM[1:], "select", "-h"], capture_output=True)
    assert b"statewise select machines.csv" in run.stdout
    assert b"numpy" not in run.stderr


def test_a_full_disk_leaves_earlier_output_whole(select, tmp_path):
    subprocess.run([*select, "--states", "2"], check=True, capture_output=True)
    before = contents(tmp_path)
    room = len(before["report.html"]) // 2  # enough for every other file
    run = subprocess.run(
        select,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    assert (run.returncode, run.stderr) == (1, f"error: Cannot write {tmp_path}/report.html: File too large.\n")
    assert contents(tmp_path) == before


def test_a_terminal_shows_progress_and_ctrl_c_stops_cleanly(select, tmp_path):
    (tmp_path / "model.json").write_text("earlier")
    screen, terminal = pty.openpty()
    slow = ["--strategy", "standard", "--restarts", "1000", "--max-states", "30"]
    with subprocess.Popen(
        [*select, *slow],
        stderr=terminal,
        env={**os.environ, "TERM": "xterm"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        os.close(terminal)
        shown = b""
        while b"state" not in shown:
            shown += os.read(screen, 4096)
        run.send_signal(signal.SIGINT)
        assert run.wait(60) == 130
    os.close(screen)
    assert contents(tmp_path) == {"model.json": b"earlier"}


def test_the_workflow_is_found_from_an_empty_folder(tmp_path):
    run = subprocess.run([*PROGRAM, "workflow", "--list-target-rules"], cwd=tmp_path, capture_output=True, text=True)
    assert "extended" in run.stdout.split(), run.stderr
