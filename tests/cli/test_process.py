"""What only a real process shows: imports, terminals, signals and a disk that fills."""

import contextlib
import os
import pty
import resource
import signal
import subprocess
import sys

import pytest

import statewise as sw
from statewise.cli import terminal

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


def test_a_full_disk_leaves_earlier_output_whole(statewise, select, tmp_path):
    statewise(*select[len(PROGRAM) :], "--states 2")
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


def test_a_terminal_shows_progress_and_ctrl_c_saves_the_best_so_far(select, tmp_path):
    screen, device = pty.openpty()
    with subprocess.Popen(
        [*select, "--restarts", "100000"],
        stderr=device,
        stdout=subprocess.DEVNULL,
        env={**os.environ, "TERM": "xterm", "COLUMNS": "200"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        os.close(device)
        shown = b""
        while b"the best size so far is 3" not in shown:
            shown += os.read(screen, 4096)
        run.send_signal(signal.SIGINT)
        with contextlib.suppress(OSError):  # which ends a terminal's output
            while more := os.read(screen, 4096):
                shown += more
        assert run.wait(60) == 130
    os.close(screen)
    assert b"was interrupted" in shown
    assert sw.load(tmp_path / "model.json").n_states == 3
    assert "was interrupted" in (tmp_path / "report.html").read_text()


def test_a_hangup_leaves_no_partial_file(select, tmp_path):
    program = (
        "import os, signal, statewise.cli, statewise.tasks.selecting as selecting;"
        "selecting.decoded_table = lambda *_: os.kill(os.getpid(), signal.SIGHUP); statewise.cli.main()"
    )
    run = subprocess.run(
        [sys.executable, "-c", program, *select[len(PROGRAM) :]],
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
    )
    assert (run.returncode, contents(tmp_path)) == (128 + signal.SIGHUP, {})


def test_a_long_redirected_run_leaves_ever_fewer_lines(monkeypatch, capsys):
    seconds = iter(range(200))
    monkeypatch.setattr(terminal, "working_seconds", lambda: next(seconds))
    with terminal.progress("Reading") as status:
        for _ in range(199):
            status("Fitting")
    assert capsys.readouterr().err.splitlines() == [f"{when} s: Fitting" for when in (10, 20, 40, 80, 140)]


@pytest.mark.slow
def test_the_workflow_is_found_from_an_empty_folder(tmp_path):
    run = subprocess.run([*PROGRAM, "workflow", "--list-target-rules"], cwd=tmp_path, capture_output=True, text=True)
    assert "extended" in run.stdout.split(), run.stderr
