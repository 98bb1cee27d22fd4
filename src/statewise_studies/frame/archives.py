"""Public data: fetched on request and verified always. Archives of images are read without unpacking."""

from __future__ import annotations

import hashlib
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from io import BytesIO
from itertools import groupby, islice
from pathlib import Path

from statewise.basics.limits import MAX_ARCHIVE_BYTES, MAX_ARCHIVE_MEMBERS
from statewise.basics.output import PathLike
from statewise.errors import InputError
from statewise.readers.images import ImageSet, natural_order, read_image

_SECONDS_OF_SILENCE = 60
_RETRIES = 3


@dataclass(frozen=True)
class PublicData:
    """A file that somebody has published, under its name in the data folder."""

    file_name: str
    url: str | None  # None if we know of no address that serves these very bytes
    sha256: str | None  # None if users make their own copy
    credit: str

    def files(self) -> dict[str, tuple[str | None, str | None]]:
        """The address and checksum of each file, by its path under the data folder."""
        return {self.file_name: (self.url, self.sha256)}


@dataclass(frozen=True)
class Archive(PublicData):
    """A zip file of labelled images."""

    members: str  # a pattern that matches its images, with the groups name and label


@dataclass(frozen=True)
class Folder(PublicData):
    """Loose files. NAME.sha256 lists each one's checksum, its name and, if that differs, its path under `url`."""

    def files(self) -> dict[str, tuple[str | None, str | None]]:
        listing = Path(__file__).with_name(f"{Path(self.file_name).name}.sha256").read_text()
        files: dict[str, tuple[str | None, str | None]] = {}
        for line in listing.splitlines():
            checksum, name, *remote = line.split()
            path_under_url = remote[0] if remote else Path(name).name
            files[f"{self.file_name}/{name}"] = (f"{self.url}/{path_under_url}", checksum)
        return files


@dataclass(frozen=True)
class ImageFolder(Archive, Folder):
    """Loose images, kept in a folder per class."""


ORL = Archive(
    file_name="att_faces.zip",
    url="https://www.cl.cam.ac.uk/research/dtg/attarchive/pub/data/att_faces.zip",
    sha256="509d763bd2276aa054d260d7f1000e8be212738134f2f83d8ff13bc2adf1c8ec",
    credit="Olivetti Research Laboratory / AT&T Laboratories Cambridge; Samaria & Harter 1994",
    members=r"(?P<name>(?P<label>s\d+)/\d+\.pgm)",
)
MPEG7 = Archive(
    file_name="MPEG7dataset.zip",
    url="https://dabi.temple.edu/external/shape/MPEG7/MPEG7dataset.zip",
    sha256="ce8d87409d1b87b07352ebf6e0eafb8884bea6e4027cb7a23c228e7a3685bd0d",
    credit="MPEG-7 CE-Shape-1 part B; Latecki, Lakämper & Eckhardt 2000",
    members=r"original/(?P<name>(?P<label>\w+)-\d+\.gif)",
)
KIMIA216 = ImageFolder(
    file_name="kimia216",
    url="https://raw.githubusercontent.com/imagingbook/imagingbook-public/7dd656c0e61f2d920928e48545a79a3fa751feb4/"
    "imagingbook-sample-images/src/main/resources/imagingbook/sampleimages/kimia/Kimia216-data",
    sha256=None,
    credit="Kimia-216; Sebastian, Klein & Kimia 2001, as converted to PNG by the imagingbook project",
    members=r"kimia216/(?P<name>(?P<label>\w+)/\D+\d+\.png)",
)
IMAGE_SETS = (ORL, MPEG7, KIMIA216)


def find_archive(archive: PublicData, data_dir: PathLike) -> Path | None:
    """Its path in the data folder, or None if it is not there."""
    path = Path(data_dir) / archive.file_name
    return path if path.exists() else None


def download_archive(archive: PublicData, data_dir: PathLike, mirror: str | None = None) -> Path:
    """Fetch it unless it is there. A mirror is laid out as a data folder. A failed download leaves nothing behind."""
    import pooch  # slow to import, and rarely needed

    if found := find_archive(archive, data_dir):
        return found
    files = archive.files()
    urls = {name: f"{mirror.rstrip('/')}/{name}" if mirror else url for name, (url, _) in files.items()}
    checksums = {name: checksum for name, (_, checksum) in files.items()}
    Path(data_dir, archive.file_name).parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=data_dir) as scratch:
        fetcher = pooch.Pooch(
            Path(scratch, "fetched"), base_url="", registry=checksums, urls=urls, retry_if_failed=_RETRIES
        )
        for name, url in urls.items():
            try:
                fetched = fetcher.fetch(name, downloader=pooch.HTTPDownloader(timeout=_SECONDS_OF_SILENCE))
            except (OSError, ValueError) as error:  # pooch reports a wrong checksum as a ValueError
                raise InputError(
                    f"Could not download {name} from {url}: {str(error).rstrip('.')}. "
                    f"Try again, or put a copy in {data_dir}."
                ) from None
            Path(scratch, name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(fetched, Path(scratch, name))  # pooch's own file is readable by its owner alone
        return Path(scratch, archive.file_name).replace(Path(data_dir, archive.file_name))


def read_archive(
    archive: Archive, path: PathLike, classes: Sequence[str] | None = None, per_class: int | None = None
) -> ImageSet:
    """All its images, or the first ``per_class`` of each of ``classes``."""
    members = _verified_members(archive, Path(path))
    candidates = (re.fullmatch(archive.members, name) for name in members)
    matches = [match for match in candidates if match]
    if classes is not None:
        wanted = {name.lower() for name in classes}
        unknown = wanted - set(map(_label, matches))
        if unknown:
            raise InputError(f"{path} has no class {min(unknown)!r}.")
        matches = [match for match in matches if _label(match) in wanted]
    matches.sort(key=lambda match: natural_order(match["name"]))
    kept: list[re.Match[str]] = []
    for _, of_class in groupby(matches, _label):
        kept += islice(of_class, per_class)
    files = {match["name"]: members[match.string] for match in kept}
    return ImageSet(
        names=tuple(files),
        labels=tuple(map(_label, kept)),
        load=lambda name: read_image(BytesIO(files[name]), f"{name} in {path}"),
    )


def _label(match: re.Match[str]) -> str:
    return match["label"].lower()


def verified(data: PublicData, path: Path) -> Path:
    """The path, once the checksum of the file, or of each file in the folder, has been found right."""
    if isinstance(data, Folder):
        for name, source in data.files().items():
            verified(PublicData(name, *source, data.credit), path / Path(name).relative_to(data.file_name))
        return path
    try:
        checksum = hashlib.sha256(path.read_bytes()).hexdigest()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if data.sha256 not in (None, checksum):
        origin = f" from {data.url}" if data.url else ""
        raise InputError(
            f"{path} is damaged, or is not the original {data.file_name}: its SHA-256 checksum is "
            f"{checksum}, not {data.sha256}. Delete it and fetch it again{origin}."
        )
    return path


def _verified_members(archive: Archive, path: Path) -> dict[str, bytes]:
    """The bytes of each file in the archive, by its name."""
    if isinstance(archive, ImageFolder):
        folder = verified(archive, path).parent
        return {name: (folder / name).read_bytes() for name in archive.files()}
    too_large = InputError(
        f"{path} is over the limit for an archive: {MAX_ARCHIVE_BYTES >> 20} MB, packed or unpacked, "
        f"and {MAX_ARCHIVE_MEMBERS:,} files."
    )
    if path.is_file() and path.stat().st_size > MAX_ARCHIVE_BYTES:
        raise too_large
    try:
        with zipfile.ZipFile(verified(archive, path)) as opened:
            entries = opened.infolist()
            if len(entries) > MAX_ARCHIVE_MEMBERS or sum(e.file_size for e in entries) > MAX_ARCHIVE_BYTES:
                raise too_large
            return {entry.filename: opened.read(entry) for entry in entries}
    except (zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} is a damaged archive: {error}.") from None
