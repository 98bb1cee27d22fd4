import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

FACES = "results/experiments/table4/sequences.csv"


@contextmanager
def served(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def test_a_damaged_archive_is_named_in_the_log_and_kept(workflow):
    archive = workflow.folder / "att_faces.zip"
    archive.write_bytes(b"not the faces")
    workflow.run(FACES, succeeds=False, data_dir=".")
    log = workflow.read("logs/experiments/table4/features.log")
    assert "att_faces.zip is damaged" in log and "Traceback" not in log
    assert archive.exists()


def test_a_download_with_the_wrong_checksum_leaves_no_archive(workflow):
    (workflow.folder / "att_faces.zip").write_bytes(b"not the faces")
    with served(workflow.folder) as mirror:
        workflow.run(FACES, succeeds=False, download=True, mirror=mirror)
    assert "SHA256" in workflow.read("logs/download/att_faces.zip.log")
    assert not list(workflow.folder.glob("data/raw/*"))


def test_downloaded_archives_add_their_tables_and_the_extended_studies(copy, public_data):
    with served(public_data) as mirror:
        output = copy.run("extended", jobs_per_study=2, download=True, mirror=mirror)
    assert "rule select_synthetic" not in output and "Left out" not in output
    for table in ("table3", "table4", "rich_faces", "rich_shapes", "sensitivity"):
        assert copy.csv(f"tables/{table}.csv")["accuracy"].between(0.4, 1).all(), table
    assert copy.csv("tables/table4.csv")["paper_accuracy"][0] == 0.975
    assert "The recovery suite" in copy.read("report.html")
    assert copy.due(jobs_per_study=2, download=True, mirror=mirror) == set()
