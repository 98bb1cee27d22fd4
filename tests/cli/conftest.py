import io
import signal
import sys
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

from statewise.cli import main


@pytest.fixture
def examples():
    return Path(__file__).parents[2] / "data/examples"


@pytest.fixture
def statewise(capsys, monkeypatch, tmp_path):
    """Runs a command in this process, in an empty folder. Text is split at spaces, paths are not."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    def run(*parts, status=0):
        words = [word for part in parts for word in (part.split() if isinstance(part, str) else [str(part)])]
        monkeypatch.setattr(sys, "argv", ["statewise", *words])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        assert (stop.value.code or 0) == status, err
        return SimpleNamespace(out=out, err=err, table=lambda: pd.read_csv(io.StringIO(out)))

    return run
