import hashlib
import shutil
import socket
import threading
import zipfile
from collections import Counter
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from io import BytesIO

import numpy as np
import pytest

from statewise.errors import InputError
from statewise.features.silhouette import find_shape
from statewise_studies.frame import archives
from statewise_studies.frame.archives import KIMIA216, MPEG7, ORL, download_archive, find_archive, read_archive

PGM = b"P5 3 2 255 " + bytes(range(6))


def zipped(members):
    buffer = BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


GOOD = zipped({"README": "x", "s10/1.pgm": PGM, "s2/10.pgm": PGM, "s2/2.pgm": PGM})


def stand_in(content=GOOD, url="unused"):
    return replace(archives.ORL, url=url, sha256=hashlib.sha256(content).hexdigest())


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/busy" and not hasattr(self.server, "was_busy"):
            self.server.was_busy = True
            self.send_error(503)
            return
        body = {"/good": GOOD, "/busy": GOOD, "/truncated": GOOD[:100], "/altered": GOOD[::-1]}.get(self.path)
        if body is None:
            self.send_error(403)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(GOOD)))
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("pooch.core.time.sleep", lambda seconds: None)


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{running.server_port}"
        running.shutdown()


def test_a_download_is_read_and_not_fetched_twice(tmp_path, server):
    archive = stand_in(url=f"{server}/good")
    assert find_archive(archive, tmp_path / "raw") is None
    path = download_archive(archive, tmp_path / "raw")
    assert path == find_archive(archive, tmp_path / "raw")
    assert download_archive(stand_in(url=f"{server}/forbidden"), tmp_path / "raw") == path
    images = read_archive(archive, path)
    assert images.names == ("s2/2.pgm", "s2/10.pgm", "s10/1.pgm")
    assert images.labels == ("s2", "s2", "s10")
    np.testing.assert_array_equal(images.read(0), [[0, 1, 2], [3, 4, 5]])


@pytest.mark.parametrize(
    ("route", "cause"), [("truncated", "IncompleteRead"), ("altered", "SHA256"), ("forbidden", "403")]
)
def test_a_bad_download_names_its_cause_and_leaves_nothing(tmp_path, server, route, cause):
    with pytest.raises(InputError, match=f"att_faces.zip.*{cause}"):
        download_archive(stand_in(url=f"{server}/{route}"), tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_busy_server_is_asked_again_and_the_file_is_as_readable_as_any_other(tmp_path, server):
    path = download_archive(stand_in(url=f"{server}/busy"), tmp_path)
    (tmp_path / "other").touch()
    assert path.read_bytes() == GOOD and path.stat().st_mode == (tmp_path / "other").stat().st_mode


def test_a_refused_connection_is_reported(tmp_path):
    with socket.socket() as deaf:  # bound but not listening
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="refused"):
            download_archive(stand_in(url=f"http://127.0.0.1:{deaf.getsockname()[1]}/"), tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_copy_with_the_wrong_checksum_is_refused(tmp_path):
    (tmp_path / "att_faces.zip").write_bytes(GOOD)
    with pytest.raises(InputError, match=r"att_faces\.zip is damaged.*checksum"):
        read_archive(ORL, tmp_path / "att_faces.zip")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (GOOD[:100], r"faces\.zip is a damaged archive"),
        (zipped({"s1/1.pgm": PGM[:-2]}), r"s1/1\.pgm in .*faces\.zip"),
        (zipped({"s1/1.pgm": bytes(20_000)}), "over the limit"),
        (zipped({f"s1/{number}.pgm": PGM for number in range(6)}), "over the limit"),
        (bytes(20_000), "over the limit"),
    ],
    ids=["cut archive", "cut image", "large unpacked", "many files", "large packed"],
)
def test_a_corrupt_or_oversized_archive_is_named(tmp_path, monkeypatch, content, cause):
    monkeypatch.setattr(archives, "MAX_ARCHIVE_BYTES", 10_000)
    monkeypatch.setattr(archives, "MAX_ARCHIVE_MEMBERS", 5)
    (tmp_path / "faces.zip").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_archive(stand_in(content), tmp_path / "faces.zip").read(0)


def test_orl_has_ten_faces_of_forty_people(public_data):
    faces = read_archive(ORL, public_data / "att_faces.zip")
    assert Counter(faces.labels) == {f"s{number}": 10 for number in range(1, 41)}
    assert faces.read(399).shape == (112, 92)


def test_mpeg7_has_twenty_shapes_in_seventy_classes(public_data):
    path = public_data / "MPEG7dataset.zip"
    shapes = read_archive(MPEG7, path)
    assert list(Counter(shapes.labels).values()) == [20] * 70
    assert Counter(read_archive(MPEG7, path, ["bird", "Bone"], per_class=12).labels) == {"bird": 12, "bone": 12}
    for first, second in ("device3-11", "device3-20"), ("device3-4", "device3-12"), ("spring-1", "spring-5"):
        np.testing.assert_array_equal(shapes.load(f"{first}.gif"), shapes.load(f"{second}.gif"))
    for name, is_light in [("rat-09.gif", False), ("rat-10.gif", True), ("Glas-12.gif", True)]:
        image = shapes.load(name)
        assert (image[find_shape(image)].mean() > 128) == is_light
    with pytest.raises(InputError, match="unicorn"):
        read_archive(MPEG7, path, ["unicorn"])


def test_kimia216_has_twelve_shapes_in_eighteen_classes_and_each_is_verified(public_data, tmp_path):
    copy = shutil.copytree(public_data / "kimia216", tmp_path / "kimia216", copy_function=shutil.copyfile)
    assert list(Counter(read_archive(KIMIA216, copy).labels).values()) == [12] * 18
    assert read_archive(KIMIA216, copy, ["bird"], per_class=2).names == ("bird/bird02.png", "bird/bird04.png")
    shutil.copyfile(copy / "bird/bird02.png", copy / "bird/bird04.png")
    with pytest.raises(InputError, match=r"bird04\.png is damaged"):
        read_archive(KIMIA216, copy)
