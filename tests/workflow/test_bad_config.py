import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("content", "arguments", "message"),
    [
        (b"sead: 1", [], "unknown key 'sead'"),
        (b"studies: {mine: {input: absent.csv}}", [], "studies.mine.input: there is no file"),
        (b"studies: {mine: {input: rows.csv, protocol: {}}}", [], "tells sequences apart"),
        (b"studies: {mine: {input: rows.csv, sequence: id, protocol: {}}}", [], "A sequence has one class"),
        (b"data_dir: " + b"x" * 300, [], "File name too long"),
        (b"seed: [1", [], "not valid JSON or YAML"),
        ("data_dir: données".encode("latin-1"), [], "is not UTF-8 text"),
        (b"seed: 1", ["absent.yaml"], "absent.yaml cannot be read"),
        (b"seed: 1", ["--config", "seed=2", "extended"], "Name a target before --config"),
    ],
    ids=["key", "input", "no-sequences", "mixed-classes", "path", "syntax", "encoding", "file", "setting"],
)
def test_a_bad_config_ends_in_its_message(tmp_path, content, arguments, message):
    (tmp_path / "bad.yaml").write_bytes(content)
    (tmp_path / "rows.csv").write_text("id,label,x\na,up,0.1\na,up,0.7\nb,down,0.4\nb,up,0.2\n")
    command = [sys.executable, "-m", "statewise", "workflow", "--dry-run", "--configfile", "bad.yaml", *arguments]
    done = subprocess.run(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert done.returncode != 0
    assert message in done.stdout.strip().splitlines()[-1]
    assert "Traceback" not in done.stdout
    assert '.smk"' not in done.stdout
    assert not (tmp_path / "results").exists()
