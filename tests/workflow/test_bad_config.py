import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("content", "arguments", "message"),
    [
        (b"sead: 1", [], "unknown key 'sead'"),
        (b"studies: {mine: {input: absent.csv}}", [], "studies.mine.input: there is no file"),
        (b"data_dir: " + b"x" * 300, [], "File name too long"),
        (b"seed: [1", [], "not valid JSON or YAML"),
        ("data_dir: données".encode("latin-1"), [], "is not UTF-8 text"),
        (b"seed: 1", ["absent.yaml"], "absent.yaml cannot be read"),
        (b"seed: 1", ["--config", "seed=2", "extended"], "Name a target before --config"),
    ],
    ids=["key", "input", "path", "syntax", "encoding", "file", "setting"],
)
def test_a_bad_config_ends_in_its_message(tmp_path, content, arguments, message):
    (tmp_path / "bad.yaml").write_bytes(content)
    command = [sys.executable, "-m", "statewise", "workflow", "--dry-run", "--configfile", "bad.yaml", *arguments]
    done = subprocess.run(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert done.returncode != 0
    assert message in done.stdout.strip().splitlines()[-1]
    assert "Traceback" not in done.stdout
    assert '.smk"' not in done.stdout
    assert not (tmp_path / "results").exists()
